"""Known answers, as `warpglass kernel` shows them."""

import json

import pytest

from support import kernel
from support.cuda import assert_whole, scenario, workload

pytestmark = [pytest.mark.gpu, pytest.mark.exclusive]


def test_matmul_counts_its_flops_exactly(record):
    kernel.assert_matmul_is_counted_exactly(record(*workload("matmul", 3), options=["--counters=sol"]).report)


@pytest.mark.parametrize("option", ["--counters", "--counters=sol"])
def test_saxpy_is_memory_bound(record, option):
    kernel.assert_saxpy_is_memory_bound(record(*workload("stream", 20), options=[option]).report)


def test_a_bf16_product_is_under_the_roof_of_its_own_type(record):
    kernel.assert_product_is_under_its_own_roof(record(*scenario("bf16_gemm"), options=["--counters=sol"]).report)


# Beside --source, the counters are closed and opened again for each of these kernels.
@pytest.mark.parametrize("more", [[], ["--source"]], ids=["alone", "beside_source"])
def test_planted_faults_show_in_the_memory_section(record, more):
    run = record(*scenario("add_ones=20 bank_conflicts strided_loads"), options=["--section", "memory", *more])
    assert_whole(run)
    report = run.report
    kernel.assert_bank_conflict_is_shown(report)
    kernel.assert_stride_is_shown(report)


def test_metrics_lists_those_of_this_gpu(warpglass):
    result = warpglass("metrics", "--device", 0, "^smsp__inst_executed$", "--format", "json")
    assert [row["name"] for row in json.loads(result.stdout)] == ["smsp__inst_executed"]
