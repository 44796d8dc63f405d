"""Programs that use CUPTI themselves. It serves one client in a process."""

import sys

import pytest

from support.cuda import PROGRAMS, find_cupti, launches, printed, scenario
from support.gpu import needs_package

pytestmark = pytest.mark.gpu


@pytest.fixture
def cupti():
    return find_cupti() or pytest.skip("no libcupti was found: set CUDA_HOME")


def notes_about_cupti(report):
    return report.query("select message, incomplete from notes where message like '%CUPTI%'")


def test_a_client_that_came_first_keeps_cupti(record, cupti):
    run = record(*scenario(f"subscribe={cupti} push=work ticks=10 pop check"))
    assert (run.status, printed(run.stdout)) == (0, {"subscribe_status": 0, "check": 10})
    assert run.report.column("select name from ranges") == ["work"]
    assert launches(run.report) == {}
    (note,) = notes_about_cupti(run.report)
    assert note["incomplete"] == 1
    assert note["message"] in run.stderr


def test_a_client_that_comes_later_gets_cupti_and_the_user_is_told(record, cupti):
    run = record(*scenario(f"ticks=10 subscribe={cupti} tocks=5 check"), env={"WARPGLASS_CUPTI": cupti})
    assert (run.status, printed(run.stdout)) == (0, {"subscribe_status": 0, "check": 15})
    assert launches(run.report) == {"tick": 10}
    (note,) = notes_about_cupti(run.report)
    assert "Warpglass lost" in note["message"]
    assert "--trace nvtx" in note["message"]


def test_tracing_nvtx_alone_leaves_cupti_to_the_program(record, cupti):
    run = record(*scenario(f"push=work ticks=10 subscribe={cupti} pop"), options=["--trace", "nvtx"])
    assert (run.status, printed(run.stdout)) == (0, {"subscribe_status": 0})
    assert run.report.column("select name from ranges") == ["work"]
    assert notes_about_cupti(run.report) == []


@needs_package("torch")
def test_torch_profiler_under_record_keeps_its_data_and_the_loser_is_named(record):
    run = record(sys.executable, PROGRAMS / "with_torch.py", "profiler")
    assert (run.status, printed(run.stdout)) == (0, {"profiler_kernels": 25, "check": 25})
    assert run.report.value("select count(*) from ranges where name = 'measured'") == 1
    (note,) = notes_about_cupti(run.report)
    assert note["incomplete"] == 1
    assert "Warpglass lost" in note["message"]


@needs_package("torch")
def test_torch_profiler_keeps_its_data_when_only_nvtx_is_traced(record):
    run = record(sys.executable, PROGRAMS / "with_torch.py", "profiler", options=["--trace", "nvtx"])
    assert (run.status, printed(run.stdout)) == (0, {"profiler_kernels": 25, "check": 25})
    assert run.report.value("select count(*) from ranges where name = 'measured'") == 1
