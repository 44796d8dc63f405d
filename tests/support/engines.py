"""Real container engines, with stores of their own, no network, and images made from root folders on this machine.

WARPGLASS_BUNDLE names the bundle's tarball, and WARPGLASS_ROOTS the root folders, separated by colons.
"""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.process import Argument

BUNDLE = os.environ.get("WARPGLASS_BUNDLE", "")
ROOTS = [Path(root) for root in os.environ.get("WARPGLASS_ROOTS", "").split(":") if root]
needs_bundle_and_roots = pytest.mark.skipif(
    not BUNDLE or not ROOTS, reason="needs WARPGLASS_BUNDLE and WARPGLASS_ROOTS: see docs/containers.md"
)

IS_ROOT = os.geteuid() == 0
USER = 65534 if IS_ROOT else os.geteuid()
# The default limits are more than a restricted machine can grant.
LIMITS = ["--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024"]


def need(*tools: str) -> None:
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def users_folder(path: Path) -> Path:
    path.mkdir()
    os.chown(path, USER, -1)
    return path


def as_ordinary_user(home: Path) -> list[Argument]:
    switch = ["setpriv", "--reuid", str(USER), "--regid", str(USER), "--clear-groups"] if IS_ROOT else []
    return [*switch, "env", f"HOME={home}", f"XDG_RUNTIME_DIR={home}"]


@dataclass(frozen=True)
class Podman:
    store: Path
    user: list[Argument]

    @property
    def engine(self) -> list[Argument]:
        folders: list[Argument] = ["--root", self.store / "root", "--runroot", self.store / "run"]
        driver = ["--storage-driver", "vfs", "--storage-opt", "vfs.ignore_chown_errors=true"]
        return ["podman", *folders, *driver, "--runtime", "runc", "--log-level", "fatal"]

    @property
    def run(self) -> list[Argument]:
        return [*self.engine, "run", "--rm", "--network", "none", *LIMITS]

    def __call__(self, *words: Argument, stdin: bytes = b"") -> str:
        command = [str(word) for word in [*self.user, *self.engine, *words]]
        result = subprocess.run(command, input=stdin, capture_output=True, cwd=self.store)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode()

    def make_image(self, name: str, root: Path, *changes: str) -> None:
        archive = subprocess.run(["tar", "-C", root, "--exclude=./dev/*", "-c", "."], capture_output=True, check=True)
        self("import", *(f"--change={change}" for change in changes), "-", name, stdin=archive.stdout)
