"""For the tests of `warpglass kernel`, and its known answers on an H100."""

import json

import pytest

from support.process import Argument
from support.warpglass import Report, Row

PRODUCT_OPERATIONS = 2 * 4096**3


def kernel(report: Report, *arguments: Argument) -> dict[str, list[Row]]:
    """The tables of `warpglass kernel`."""
    result = report.warpglass("kernel", *report.paths, *arguments, "--format", "json")
    assert result.status == 0, result.stderr
    tables: dict[str, list[Row]] = json.loads(result.stdout)
    return tables


def first_class(report: Report, *arguments: Argument) -> Row:
    """The class that takes most time: its row in `kernels`, with the value of each figure by its id."""
    tables = kernel(report, *arguments, "--top", 1)
    return {**tables["kernels"][0], **{row["figure"]: row["value"] for row in tables["figures"]}}


def assert_matmul_is_counted_exactly(report: Report) -> None:
    found = first_class(report, "matmul_tiled")
    assert found["fp32_operations"] == pytest.approx(PRODUCT_OPERATIONS, abs=1)
    assert found["fp64_operations"] == found["tensor_bf16_operations"] == 0
    assert found["fp32_peak"] == pytest.approx(2 * 128 * found["sms"] * found["sm_clock"], rel=0.01)
    assert 0.02 < found["fp32_of_roof"] < 1


def assert_saxpy_is_memory_bound(report: Report) -> None:
    found = first_class(report, "saxpy")
    assert found["dram_bytes_read"] == pytest.approx(8 * found["threads"], rel=0.05)
    assert found["dram_bytes_written"] == pytest.approx(4 * found["threads"], rel=0.05)
    assert (found["verdict"], found["limit"]) == ("memory-bound", "DRAM")
    assert found["dram_busy"] < 1


def assert_product_is_under_its_own_roof(report: Report, *name: str) -> None:
    found = first_class(report, *name)
    assert found["tensor_bf16_operations"] == pytest.approx(PRODUCT_OPERATIONS, rel=0.01)
    assert found["fp32_peak"] < found["tensor_bf16_rate"] < found["tensor_bf16_roof"]
    assert found["tensor_bf16_of_roof"] == pytest.approx(found["tensor_busy"], abs=0.1), "the peak is the dense one"
    assert (found["verdict"], found["limit"]) == ("compute-bound", "tensor cores")


def values_of(report: Report, figure: str) -> list[float]:
    """A figure's value in each class that has one."""
    rows = kernel(report)["figures"]
    return [row["value"] for row in rows if row["figure"] == figure and row["value"] is not None]


def assert_bank_conflict_is_shown(report: Report) -> None:
    assert max(values_of(report, "shared_load_conflict_ways")) == pytest.approx(32, rel=0.05)


def assert_stride_is_shown(report: Report) -> None:
    assert max(values_of(report, "global_load_sectors_per_request")) == pytest.approx(32, rel=0.02)
    assert min(values_of(report, "load_coalescing")) == pytest.approx(4 / 32, rel=0.02)
