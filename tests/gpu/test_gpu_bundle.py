"""The bundle on a GPU, in roots that have the driver and no other file of CUDA's."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.cuda import assert_consistent, assert_nothing_lost, find_cupti, launches, printed
from support.engines import PROGRAMS, ROOTS, USER, Site, needs_bundle_and_roots
from support.paths import built
from support.warpglass import Warpglass

pytestmark = [pytest.mark.gpu, needs_bundle_and_roots]

DEVICES = [path for path in Path("/dev").glob("nvidia*") if path.is_char_device()]
MATMUL = ["/app/workloads", "matmul", 5]
RECORD = ["/opt/bin/warpglass", "record", "-o", "run"]


def driver_folder():
    script = "import ctypes; ctypes.CDLL('libcuda.so.1'); print(open('/proc/self/maps').read())"
    mapped = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    return next(Path(word).parent for word in mapped if "/libcuda.so" in word)


@pytest.fixture(scope="module", params=ROOTS, ids=lambda root: root.name)
def site(request):
    program = PROGRAMS / "workloads"
    with Site.made(request.param, [program if program.exists() else built("examples/workloads")]) as site:
        (site.root / "driver").mkdir()
        for name in ("cuda", "nvidia-ml", "nvidia-ptxjitcompiler", "nvidia-nvvm", "nvidia-gpucomp"):
            for library in driver_folder().glob(f"lib{name}*.so*"):
                shutil.copy(library, site.root / "driver", follow_symlinks=False)
        yield site


@pytest.fixture
def warpglass(site):
    runner = Warpglass(site.work_folder())
    yield runner
    runner.close()


@pytest.fixture(scope="module")
def podman(site):
    with site.podman(True, "ENV LD_LIBRARY_PATH=/driver") as podman:
        yield podman


def in_bubblewrap(warpglass, site, *command, **variables):
    words = ["--clearenv", "--tmpfs", "/tmp", "--ro-bind", "/sys", "/sys"]
    words += [word for device in DEVICES for word in ("--dev-bind", device, device)]
    for name, value in {"LD_LIBRARY_PATH": "/driver", **variables}.items():
        words += ["--setenv", name, value]
    return warpglass.start_program(*site.bubblewrap(warpglass.folder), *words, *command).wait()


def in_podman(warpglass, site, podman, *words, options=()):
    engine = [*podman.run, "--read-only", *(f"--device={device}" for device in DEVICES)]
    return warpglass.start_program(site.warpglass, "container", "-o", "run", *options, "--", *engine, *words).wait()


def assert_has_matmul(result, report):
    assert result.status == 0, result.stderr
    assert printed(result.stdout)["check"] == 2048
    assert launches(report)["matmul_tiled"] == 5
    assert_nothing_lost(report)
    assert_consistent(report)


@pytest.mark.parametrize("major", [12, 13])
def test_each_cupti_that_it_carries_traces(warpglass, site, major):
    chosen = {"WARPGLASS_CUPTI": "/opt/lib/warpglass/cupti-12/libcupti.so.12"} if major == 12 else {}
    result = in_bubblewrap(warpglass, site, *RECORD, "--", *MATMUL, **chosen)
    assert_has_matmul(result, warpglass.report())
    assert "warning" not in result.stderr
    assert warpglass.report().path.stat().st_uid == USER
    doctor = in_bubblewrap(warpglass, site, "/opt/bin/warpglass", "doctor", **chosen)
    assert f"/opt/lib/warpglass/cupti-{major}/" in doctor.stdout


def test_variables_alone_record(warpglass, site):
    variables = {"WARPGLASS_RECORD": "-q -o run", "CUDA_INJECTION64_PATH": "/opt/lib/libwarpglass_collect.so"}
    assert_has_matmul(in_bubblewrap(warpglass, site, *MATMUL, **variables), warpglass.report("run.1.wgr"))


def test_counters_without_their_libraries_leave_the_timeline_and_name_the_fix(warpglass, site):
    result = in_bubblewrap(warpglass, site, *RECORD, "--counters", "--", *MATMUL)
    assert result.status == 0 and "libnvperf_host" in result.stderr
    assert launches(warpglass.report())["matmul_tiled"] == 5
    assert "micromamba create" in in_bubblewrap(warpglass, site, "/opt/bin/warpglass", "doctor").stdout


def test_check_runs(warpglass, site):
    result = in_bubblewrap(warpglass, site, "/opt/bin/warpglass", "check", "--", *MATMUL)
    print(result.stderr)
    assert result.status == 0 and printed(result.stdout)["check"] == 2048


def test_container_traces(warpglass, site, podman):
    result = in_podman(warpglass, site, podman, "--user=1234", "--cap-drop=all", "image", *MATMUL)
    assert_has_matmul(result, warpglass.report())
    assert "matmul_tiled" in result.stderr and "warning" not in result.stderr


@pytest.mark.exclusive
def test_container_measures_with_the_hosts_libraries(warpglass, site, podman):
    if find_cupti() is None:
        pytest.skip("needs CUPTI's libraries for counters on this machine")
    result = in_podman(warpglass, site, podman, "image", *MATMUL, options=["--counters=sol", "--source"])
    report = warpglass.report()
    assert_has_matmul(result, report)
    assert "replay" in report.column("select method from measurements"), result.stderr
    assert report.value("select count(*) from instruction_stalls") > 0
