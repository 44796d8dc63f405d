"""What makes `./dev bundle` fail, tried on small binaries."""

import platform
import re
import shutil
import subprocess

import pytest

from support.paths import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("gcc") or not shutil.which("readelf"), reason="needs gcc and readelf")


def shell(script, *arguments):
    sources = 'set -euo pipefail; ROOT=$0; for file in scripts/install.sh packaging/*.sh; do source "$file"; done; '
    return subprocess.run(["bash", "-c", sources + script, ROOT, *arguments], cwd=ROOT, capture_output=True, text=True)


def library(path, *flags, source="void f(void) {}"):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-shared", "-nostdlib", "-o", path, f"-Wl,-soname,{path.name},--no-as-needed", *flags, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return path


@pytest.fixture
def tree(tmp_path):
    library(tmp_path / "a tree/lib/plain.so")
    return tmp_path / "a tree"


def faults(tree, size=1, arch=None):
    with open(tree.parent / "packed", "wb") as packed:
        packed.truncate(size)
    result = shell('audit_bundle "$@"', tree, packed.name, arch or platform.machine())
    assert (result.returncode == 0) == (result.stderr == "")
    return result.stderr.splitlines()[1:]


def test_size(tree):
    assert faults(tree, 39_999_999) == []
    assert faults(tree, 40_000_000) == ["it has 40000000 bytes, and must have fewer than 40000000"]


@pytest.mark.parametrize(("version", "fits"), [("2.3", True), ("2.28", True), ("2.29", False), ("ABI_DT_RELR", False)])
def test_glibc(tree, tmp_path, version, fits):
    (tmp_path / "map").write_text(f"GLIBC_{version} {{ f; }};")
    libc = library(tmp_path / "libc.so.6", f"-Wl,--version-script={tmp_path}/map")
    library(tree / "lib/x.so", libc, source="void f(void); void g(void) { f(); }")
    assert faults(tree) == ([] if fits else [f"lib/x.so needs glibc {version}, and may need 2.28 at most"])


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize("folder", ["/build/deps/lib", "$ORIGIN/../..", "lib"])
def test_rpath(tree, tags, folder):
    library(tree / "lib/x.so", f"-Wl,{tags},-rpath,$ORIGIN/..:{folder}")
    assert faults(tree) == [f"lib/x.so has an RPATH that leaves the bundle: {folder}"]


def test_a_library_must_be_carried_where_it_is_found(tree):
    carried = library(tree / "lib/more/libmore.so.1")
    library(tree / "lib/x.so", carried, "-Wl,-rpath,$ORIGIN/more")
    assert faults(tree) == []
    library(tree / "lib/x.so", carried)
    assert faults(tree) == ["lib/x.so needs libmore.so.1, which is neither glibc's nor carried"]


def test_architecture(tree):
    other = "aarch64" if platform.machine() == "x86_64" else "x86_64"
    assert faults(tree, arch=other) == [f"lib/plain.so is not for {other}"]


def test_every_library_that_is_linked_has_a_notice():
    text = (ROOT / "cmake/Dependencies.cmake").read_text()
    linked = set(re.findall(r"(?:add_library\(deps::|^warpglass_find_\w+\()(\w+)", text, re.MULTILINE))
    assert linked == set(shell('echo "${!LINKED[@]}"').stdout.split())
