"""Finds out whether there is a GPU, and shares it between parallel test workers."""

import contextlib
import fcntl
import functools
import importlib.util
import subprocess
import sys
from collections.abc import Iterator

import pytest

from support.paths import BUILD

# In a child, since a process that has started CUDA must not fork.
_PROBE = """
import ctypes, sys
try:
    status = ctypes.CDLL("libcuda.so.1").cuInit(0)
except OSError:
    sys.exit("no NVIDIA driver (libcuda.so.1) is installed")
sys.exit(f"cuInit gives error {status}" if status else 0)
"""


@functools.cache
def why_no_gpu() -> str | None:
    probe = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, text=True, timeout=60, check=False)
    return (probe.stderr.strip() or "cuInit crashed") if probe.returncode else None


def needs_package(name: str) -> pytest.MarkDecorator:
    """Skips a test without importing the package, which can take seconds."""
    return pytest.mark.skipif(importlib.util.find_spec(name) is None, reason=f"needs the Python package {name}")


@contextlib.contextmanager
def gpu_lock(*, exclusive: bool) -> Iterator[None]:
    with (BUILD / "gpu-tests.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        yield
