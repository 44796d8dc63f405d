"""The tarball that WARPGLASS_BUNDLE names, and the packages beside it, on glibc 2.28 and with no file of CUDA's.

Those for another architecture run in QEMU.
"""

import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.bare_root import BareRoot
from support.paths import ROOT, built

pytestmark = pytest.mark.skipif("WARPGLASS_BUNDLE" not in os.environ, reason="set WARPGLASS_BUNDLE to a bundle")

TARBALL = Path(os.environ.get("WARPGLASS_BUNDLE", "")).resolve()
ARCH = TARBALL.name.removesuffix(".tar.xz").split("-")[-1]
NATIVE = platform.machine() == ARCH
DEPS = ROOT / "build/deps"
TOOLCHAIN = DEPS / ("toolchain" if NATIVE else f"toolchain-{ARCH}")
SYSROOT = (DEPS / "glibc-2.28" if NATIVE else TOOLCHAIN) / f"{ARCH}-conda-linux-gnu/sysroot"
EMULATOR = [] if NATIVE else [f"qemu-{ARCH}", "-L", "/guest"]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["tar", "-xf", TARBALL, "-C", folder], check=True)
    (top,) = folder.iterdir()
    assert top.name + ".tar.xz" == TARBALL.name
    return top


@pytest.fixture(scope="module")
def ranges(tmp_path_factory):
    program = tmp_path_factory.mktemp("program") / "ranges"
    nvtx = re.search(r"^WARPGLASS_NVTX_HEADERS:INTERNAL=(.*)", built("CMakeCache.txt").read_text(), re.MULTILINE)[1]
    flags = [
        "-O1",
        "-g",
        "-finstrument-functions",
        "-finstrument-functions-exclude-file-list=nvtx3",
        "-idirafter",
        nvtx,
    ]
    source = Path(__file__).with_name("ranges.c")
    subprocess.run([TOOLCHAIN / f"bin/{ARCH}-conda-linux-gnu-gcc", *flags, source, "-ldl", "-o", program], check=True)
    return program


@pytest.fixture
def root(warpglass, ranges):
    if not SYSROOT.exists():
        pytest.fail(f"{SYSROOT} is missing: run this through ./dev test")
    root = BareRoot(warpglass)
    for name in "c.so.6", "m.so.6", "dl.so.2", "rt.so.1", "pthread.so.0", "util.so.1", "resolv.so.2":
        root.add(SYSROOT / f"lib64/lib{name}", f"{'' if NATIVE else '/guest'}/lib64/lib{name}")
    (loader,) = SYSROOT.glob("lib64/ld-linux*")
    for folder in "lib", "lib64":
        root.add(loader, f"{'' if NATIVE else '/guest'}/{folder}/{loader.name}")
    if not NATIVE:
        root.add(Path(shutil.which(EMULATOR[0])), f"/bin/{EMULATOR[0]}")
        root.add_libraries_of(Path(shutil.which(EMULATOR[0])))
    root.add(ranges, "/bin/ranges")
    return root


def install(root, tree, place="/opt/wg"):
    root.add(tree, place)
    root.link(f"{place}/bin/warpglass", "/usr/bin/warpglass")


def run(root, *arguments, env=None):
    return root.run(*EMULATOR, "/usr/bin/warpglass", *arguments, env=env)


def query(root, sql):
    result = run(root, "query", "run.wgr", sql, "--format", "json")
    assert result.status == 0, result.stderr
    return [tuple(row.values()) for row in json.loads(result.stdout)]


def assert_records(root, *options):
    result = run(root, "record", "-o", "run", *options, "--", *EMULATOR, "/bin/ranges")
    assert (result.status, result.stdout) == (7, "done\n"), result.stderr
    assert query(root, "select count(*) from ranges where name = 'step' and end_ns - start_ns >= 19e6") == [(10,)]


@pytest.mark.parametrize("place", ["/opt/wg", "/my tools/[wg] {1}"])
def test_records_from_anywhere(root, tree, place):
    install(root, tree, place)
    assert_records(root)


@pytest.mark.skipif(not NATIVE, reason="LD_PRELOAD would reach QEMU itself")
def test_the_preloaded_libraries_work(root, tree):
    install(root, tree)
    assert_records(root, "--cpu", "--trace", "nvtx,functions,mpi")
    assert "spin" in run(root, "stats", "run.wgr", "--report", "cpu").stdout
    assert query(root, "select count(*) from ranges where name = 'spin'") == [(10,)]


def test_has_the_viewer_and_otf2(root, tree, tmp_path):
    install(root, tree)
    assert_records(root)
    assert run(root, "export", "run.wgr", "--to", "html", "-o", "run.html").status == 0
    assert "Includes Preact" in (tmp_path / "run.html").read_text()
    assert run(root, "export", "run.wgr", "--to", "otf2", "-o", "trace").status == 0
    (anchor,) = tmp_path.rglob("*.otf2")
    assert "step" in run(root, "stats", anchor.relative_to(tmp_path)).stdout


def test_has_every_library_and_notice_and_only_what_it_may_of_nvidias(tree):
    ours = {f"libwarpglass_{name}.so" for name in ["check", "collect", "functions", "mpi", "shim"]}
    libraries = {path.name for path in tree.rglob("*.so*") if "sqlite" not in path.name}
    assert libraries - ours in ({"libcupti.so.12", "libcupti.so.13", "libgcc_s.so.1"}, set())
    assert libraries >= ours
    notices = (tree / "share/doc/warpglass/THIRD_PARTY_NOTICES.txt").read_text()
    headings = re.findall(r"^======== (.+) ========$", notices, re.MULTILINE)
    expected = "CLI11 fmt LZ4 xz OTF2 RE2 SQLite toml++ xxHash zlib zstd cpp-httplib preact NVTX GCC"
    for name in expected.split():
        assert any(name in heading for heading in headings), name
    assert sum(heading.startswith(("CUPTI", "libgcc_s")) for heading in headings) == len(libraries - ours)


def test_its_cupti_loads_and_doctor_says_what_counters_lack(root, tree):
    if not (tree / "lib/warpglass/cupti-13").exists() or not NATIVE:
        pytest.skip("this bundle has no CUPTI for this machine")
    install(root, tree)
    for major, env in (13, {}), (12, {"WARPGLASS_CUPTI": "/opt/wg/lib/warpglass/cupti-12/libcupti.so.12"}):
        checks = {row["check"]: row for row in json.loads(run(root, "doctor", "--format", "json", env=env).stdout)}
        assert checks["collector"]["status"] == "ok"
        assert checks["cupti"]["detail"].startswith(
            f"/opt/wg/lib/warpglass/cupti-{major}/libcupti.so.{major} was found"
        )
        assert "libnvperf_host.so, libnvperf_target.so and libcheckpoint.so" in checks["counter_libs"]["detail"]
        assert "cuda-cupti=13.1 cuda-cupti-dev" in checks["counter_libs"]["fix"]
        assert "libnvperf_host.so" in run(root, "metrics", "--chip", "gh100", env=env).stderr


def add_whole_cupti(root, version):
    if not NATIVE:
        pytest.skip("there is CUPTI only for this machine")
    root.add(DEPS / f"counters-{version}", "/cupti")
    root.add(DEPS / "glibc-2.28/lib/libgcc_s.so.1", "/lib64/libgcc_s.so.1")
    return {"WARPGLASS_CUPTI": f"/cupti/lib/libcupti.so.{version[:2]}"}


def test_a_cupti_that_crashes_without_a_driver_is_passed_over(root, tree):
    install(root, tree)
    result = run(root, "metrics", "--chip", "gh100", env=add_whole_cupti(root, "13.2"))
    assert result.status == 2
    assert "13.2 needs a driver" in result.stderr


@pytest.mark.parametrize("version", ["12", "13.1"])
def test_counters_are_known_after_doctors_fix(root, tree, version):
    install(root, tree)
    env = add_whole_cupti(root, version)
    assert "\ncounter_libs,ok," in run(root, "doctor", "--format", "csv", env=env).stdout
    listed = json.loads(run(root, "metrics", "--chip", "gh100", "--format", "json", env=env).stdout)
    found = {row["name"]: (row["type"], row["unit"]) for row in listed}
    assert len(found) > 3000
    assert found["dram__bytes_read"] == ("counter", "byte")
    assert found["sm__throughput"] == ("throughput", "percent")
    assert found["l1tex__t_sector_hit_rate"][0] == "ratio"


def test_reads_golden_reports_and_other_tools_files(tree, tmp_path):
    program = tmp_path / "bin/warpglass"
    program.parent.mkdir()
    command = [*(word.replace("/guest", str(SYSROOT)) for word in EMULATOR), str(tree / "bin/warpglass")]
    program.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    program.chmod(0o755)
    tests = [f"tests/cli/test_{name}.py" for name in ["golden", "import_chrome", "import_databases", "import_text"]]
    env = os.environ | {"WARPGLASS_BUILD_DIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path}/t", *tests], cwd=ROOT, env=env, check=True
    )


def package(pattern):
    found = sorted(TARBALL.parent.glob(pattern))
    if not found:
        pytest.skip(f"there is no {pattern} beside the bundle")
    return found[-1]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may install packages")
@pytest.mark.parametrize("kind", ["deb", "rpm"])
def test_a_system_package_installs_records_and_leaves(root, tmp_path, kind):
    system = tmp_path / "system"
    if kind == "deb":
        (system / "var/lib/dpkg").mkdir(parents=True)
        manager = ["dpkg", f"--root={system}", "--log=/dev/null", "--force-depends,architecture"]
        add, remove = ["-i", package(f"*_{'amd64' if ARCH == 'x86_64' else 'arm64'}.deb")], ["-r", "warpglass"]
    else:
        manager = ["rpm", "--root", system, "--nodeps"]
        add, remove = ["-i", "--ignorearch", package(f"*.{ARCH}.rpm")], ["-e", "warpglass"]
    subprocess.run([*manager, *add], check=True)
    links = [path for path in (system / "usr").rglob("*") if path.is_symlink()]
    assert len(links) == 6
    assert all((system / link.readlink().relative_to("/")).exists() for link in links)
    for folder in "opt", "usr":
        root.add(system / folder, f"/{folder}")
    assert_records(root)
    subprocess.run([*manager, *remove], check=True)
    assert not list(system.rglob("*warpglass*"))


def test_the_conda_package_installs_and_records(root, tmp_path):
    file = package(f"*-linux_{ARCH.replace('x86_64', '64')}_*.conda")
    client = shutil.which("micromamba") or DEPS / "micromamba"
    env = os.environ | {"CONDA_PKGS_DIRS": str(tmp_path / "cache")}
    subprocess.run(
        [client, "create", "--yes", "--quiet", "--offline", "-p", tmp_path / "env", file], env=env, check=True
    )
    install(root, tmp_path / "env")
    assert_records(root)
