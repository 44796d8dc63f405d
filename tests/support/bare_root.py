"""Runs commands in a read-only root that holds only the files that are put in it, as a user without privileges."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pytest

from support.process import TIMEOUT_S, Argument, Result
from support.warpglass import Warpglass

ISOLATION = ["bwrap", "--unshare-user", "--uid", "1000", "--gid", "1000", "--die-with-parent", "--clearenv"]


@cache
def _can_isolate() -> bool:
    command = [*ISOLATION, "--ro-bind", "/", "/", "/bin/true"]
    return shutil.which("bwrap") is not None and subprocess.run(command, capture_output=True).returncode == 0


class BareRoot:
    """The test's folder is /work, and libraries are in /lib64."""

    def __init__(self, warpglass: Warpglass) -> None:
        if not _can_isolate():
            pytest.skip("needs bubblewrap, and user namespaces")
        self._warpglass = warpglass
        self._files: dict[str, Path] = {}
        self._links: dict[str, str] = {}

    def add(self, source: Path, path: str) -> None:
        self._files[path] = source

    def link(self, target: str, path: str) -> None:
        self._links[path] = target

    def add_libraries_of(self, *binaries: Path) -> None:
        """This machine's own, with the loader."""
        listing = subprocess.check_output(["ldd", *binaries], text=True)
        for name, path in re.findall(r"^\t(\S+) => (/.*) \(", listing, re.MULTILINE):
            self.add(Path(path), f"/lib64/{name}")
        for loader in re.findall(r"^\t(/\S+) \(", listing, re.MULTILINE):
            self.add(Path(loader), loader)

    def run(self, *command: Argument, env: Mapping[str, str] | None = None, timeout: float = TIMEOUT_S) -> Result:
        words: list[Argument] = ["--bind", "/proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        words += ["--bind", self._warpglass.folder, "/work", "--chdir", "/work"]
        for path, source in self._files.items():
            words += ["--ro-bind", source, path]
        for path, target in self._links.items():
            words += ["--symlink", target, path]
        for name, value in {"LD_LIBRARY_PATH": "/lib64", "PATH": "/bin", **(env or {})}.items():
            words += ["--setenv", name, value]
        return self._warpglass.start_program(*ISOLATION, *words, "--remount-ro", "/", *command).wait(timeout)
