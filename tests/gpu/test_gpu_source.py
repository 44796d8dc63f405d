"""`--source` on kernels whose hot lines and faults are known. Only one process at a time can sample a GPU."""

import sys

import pytest

from support.cuda import TRAIN, printed, workload
from support.gpu import needs_package
from support.paths import ROOT, built
from support.source import (
    PLANTED,
    assert_matmul_is_hot_in_its_inner_product,
    assert_planted_faults_are_found,
    assert_saxpy_waits_for_global_memory,
    source,
    tagged,
    warnings_of,
)

pytestmark = [pytest.mark.gpu, pytest.mark.exclusive]


@pytest.fixture
def sample(record):
    def record_source(*program, options=(), env=None):
        # The programs may have been built in another folder.
        run = record(*program, options=["--source", "--source-root", ROOT, *options], env=env, timeout=120)
        assert run.status == 0, run.stderr
        if any("permission" in message for message in run.report.column("select message from notes")):
            pytest.skip("needs permission to use the GPU's counters")
        return run

    return record_source


def test_the_top_line_of_matmul_is_its_inner_product(sample):
    run = sample(*workload("matmul", 30))
    assert printed(run.stdout)["check"] == 2048
    assert_matmul_is_hot_in_its_inner_product(run.report)


def test_saxpy_waits_for_global_memory_also_beside_counters(sample):
    run = sample(*workload("stream", 2000), options=["--counters"])
    assert printed(run.stdout)["check"] == 4000
    assert_saxpy_waits_for_global_memory(run.report)


def test_planted_faults_land_on_their_lines(sample, warpglass):
    program = built("tests/programs/planted")
    run = sample(program)
    assert run.stdout == warpglass.start_program(program).wait().stdout
    assert_planted_faults_are_found(run.report)


@needs_package("triton")
@needs_package("cupy")
def test_triton_and_nvrtc_kernels_have_lines(sample, tmp_path):
    keep_source = {"CUPY_CACHE_SAVE_CUDA_SOURCE": "1", "CUPY_CACHE_DIR": tmp_path}
    program = PLANTED / "compiled_at_run_time.py"
    report = sample(sys.executable, program, options=["--source-root", tmp_path], env=keep_source).report
    triton = source(report, "from_triton")["lines"][0]
    assert triton["location"] == tagged("triton")
    assert "tl.exp" in triton["source"]
    nvrtc = source(report, "from_nvrtc")["lines"][0]
    assert nvrtc["line"] == 3
    assert "i < rounds" in nvrtc["source"]


@needs_package("torch")
def test_library_kernels_get_instructions_and_the_flag_to_add(sample):
    tables = source(sample(sys.executable, TRAIN, 20).report, "--top", 10)
    assert len(tables["kernels"]) == 10
    assert all(row["build"] is not None for row in tables["kernels"])
    assert all(row["samples"] > 0 for row in tables["instructions"])
    assert "-lineinfo" in warnings_of(tables)["no_lineinfo"]
