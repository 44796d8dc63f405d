"""What `cmake --install` leaves, and how it picks among the copies of CUPTI that a bundle adds to that."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from standin.replay import CUPTI_12, CUPTI_13, LIBRARIES, capture_text, needs_standin
from support.bare_root import BareRoot
from support.paths import BUILD, built

PLACE = "/far away/wg"
V100, H100 = "0x1db5", "0x2330"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    cmake = re.search(r"^CMAKE_COMMAND:INTERNAL=(.*)", built("CMakeCache.txt").read_text(), re.MULTILINE)[1]
    subprocess.run([cmake, "--install", BUILD, "--prefix", folder / "first"], check=True, capture_output=True)
    return (folder / "first").rename(folder / "moved here")


def test_every_library_is_installed(prefix):
    assert {path.name for path in prefix.glob("lib/*.so")} == {path.name for path in BUILD.glob("lib/libwarpglass_*")}


def test_records_through_a_link_with_the_installed_python_package(warpglass, prefix, tmp_path):
    (tmp_path / "wg").symlink_to(prefix / "bin/warpglass")
    script = "import warpglass\nwith warpglass.annotate('step'): print(warpglass.__file__)"
    command = ["./wg", "record", "--trace", "nvtx", "-o", "run", "--", sys.executable, "-B", "-c", script]
    result = warpglass.start_program(*command, env={"PYTHONPATH": prefix / "share/warpglass/python"}).wait()
    assert result.status == 0, result.stderr
    assert result.stdout.startswith(str(prefix))
    assert warpglass.report().column("select name from ranges") == ["step"]


def test_the_manuals_links_lead_to_installed_files(prefix):
    pages = [*prefix.glob("share/doc/warpglass/README.md"), *prefix.glob("share/doc/warpglass/docs/*.md")]
    links = {page.parent / link for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())}
    assert len(links) > 30
    assert [link for link in links if not link.exists() and "/../tests/" not in str(link)] == []


def test_the_manual_page_and_completions_are_the_programs_own(warpglass, prefix):
    for path, arguments in {
        "man/man1/warpglass.1": ["--manual"],
        "bash-completion/completions/warpglass": ["--completions", "bash"],
        "zsh/site-functions/_warpglass": ["--completions", "zsh"],
        "fish/vendor_completions.d/warpglass.fish": ["--completions", "fish"],
    }.items():
        assert (prefix / "share" / path).read_text() == warpglass(*arguments).stdout


@pytest.fixture
def root(warpglass, prefix):
    """A machine with a driver and no other file of CUDA's. The stand-ins are the bundle's CUPTI."""
    root = BareRoot(warpglass)
    for cupti in CUPTI_12, CUPTI_13:
        folder = prefix / f"lib/warpglass/cupti-{cupti.suffix[1:]}"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(cupti, folder)
    root.add(prefix, PLACE)
    root.link(f"{PLACE}/bin/warpglass", "/bin/warpglass")
    root.add(LIBRARIES / "replay", "/bin/replay")
    root.add_libraries_of(prefix / "bin/warpglass", LIBRARIES / "replay", CUPTI_13, *prefix.glob("lib/*.so"))
    return root


@needs_standin
@pytest.mark.parametrize(
    ("driver", "gpu", "toolkit", "expected"),
    [
        (13000, H100, None, f"{PLACE}/lib/warpglass/cupti-13/libcupti.so.13"),
        (12040, H100, CUPTI_13, f"{PLACE}/lib/warpglass/cupti-12/libcupti.so.12"),
        (13000, V100, CUPTI_13, f"{PLACE}/lib/warpglass/cupti-12/libcupti.so.12"),
        (13000, H100, CUPTI_12, "/usr/local/cuda/lib64/libcupti.so.12"),
    ],
)
def test_doctor_and_the_collector_pick_the_same_cupti(warpglass, root, tmp_path, driver, gpu, toolkit, expected):
    (tmp_path / "device").write_text(capture_text("device") + f"driver {driver}\n")
    (tmp_path / "shapes").write_text(capture_text("shapes"))
    (tmp_path / "pci_id").write_text(gpu + "\n")
    root.add(tmp_path / "pci_id", "/sys/bus/pci/drivers/nvidia/0000:01:00.0/device")
    if toolkit:
        root.add(toolkit, f"/usr/local/cuda/lib64/{toolkit.name}")
    env = {"STANDIN_DEVICE": "device"}

    checks = {row["check"]: row for row in json.loads(root.run("warpglass", "doctor", "--format=json", env=env).stdout)}
    assert checks["cupti"]["detail"].endswith(f"({expected}) starts tracing")
    assert "cuda-cupti-dev" in checks["counter_libs"]["fix"]
    assert "cuda-nvdisasm" in checks["nvdisasm"]["fix"]

    result = root.run("warpglass", "record", "-o", "run", "--", "replay", "play=shapes", env=env)
    assert result.status == 0, result.stderr
    assert warpglass.report().value("select count(*) from kernels") == 6
    assert warpglass.report().value("select cupti_version from processes").startswith(expected[-2:])
