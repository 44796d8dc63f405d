"""Real container engines, with stores of their own, no network, and images made from root folders on this machine.

WARPGLASS_BUNDLE names the bundle's tarball, and WARPGLASS_ROOTS the root folders, separated by colons.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.paths import BUILD
from support.process import Argument

BUNDLE = os.environ.get("WARPGLASS_BUNDLE", "")
ROOTS = [Path(root) for root in os.environ.get("WARPGLASS_ROOTS", "").split(":") if root]
# For a root with an old glibc, name a build of the programs that can run there.
PROGRAMS = Path(os.environ.get("WARPGLASS_ROOT_PROGRAMS", BUILD / "tests/programs"))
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


@dataclass(frozen=True)
class Site:
    """A place that an ordinary user can reach, with the bundle and a root that has some programs in /app."""

    folder: Path
    bundle: Path
    root: Path
    user: list[Argument]

    @staticmethod
    @contextlib.contextmanager
    def made(original_root: Path, programs: Iterable[Path]) -> Iterator["Site"]:
        folder = Path(tempfile.mkdtemp())
        folder.chmod(0o755)
        subprocess.run(["tar", "-C", folder, "-xf", BUNDLE], check=True)
        (bundle,) = folder.iterdir()
        root = folder / "root"
        subprocess.run(["cp", "-a", original_root, root], check=True)
        for name in ("app", "mnt", "opt"):
            (root / name).mkdir(exist_ok=True)
        for program in programs:
            shutil.copy(program, root / "app")
        yield Site(folder, bundle, root, as_ordinary_user(users_folder(folder / "home")))
        subprocess.run(["rm", "-rf", folder], check=False)

    @property
    def warpglass(self) -> Path:
        return self.bundle / "bin" / "warpglass"

    def work_folder(self) -> Path:
        return users_folder(Path(tempfile.mkdtemp(dir=self.folder)).with_suffix(".work"))

    def bubblewrap(self, work: Path) -> list[Argument]:
        """The start of a command for the ordinary user, with the bundle at /opt. Only `work`, at /mnt, is writable."""
        need("bwrap")
        mounts: list[Argument] = ["--ro-bind", self.root, "/", "--ro-bind", self.bundle, "/opt", "--bind", work, "/mnt"]
        rest = ["--proc", "/proc", "--dev", "/dev", "--chdir", "/mnt", "--unshare-all", "--die-with-parent"]
        return [*self.user, "bwrap", *mounts, *rest]

    @contextlib.contextmanager
    def podman(self, as_root: bool, *changes: str) -> Iterator[Podman]:
        """Its store has the root as `image`."""
        need("podman", "runc")
        if as_root and not IS_ROOT:
            pytest.skip("needs root")
        store = users_folder(self.folder / f"{'root' if as_root else 'rootless'}-store")
        podman = Podman(store, [] if as_root else self.user)
        podman.make_image("image", self.root, *changes, "ENV PATH=/bin:/usr/bin")
        yield podman
        podman("rm", "--all", "--force", "--time", 0)
        if podman.user:
            podman("system", "migrate")  # ends the process that keeps its namespace
