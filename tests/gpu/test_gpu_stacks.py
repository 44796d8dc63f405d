"""--stacks, --cpu and --trace torch put GPU time, and idle time, down to the lines and operators planted here."""

import sys

import pytest

from support.cuda import PROGRAMS, TRAIN, assert_whole
from support.gpu import needs_package
from support.paths import built
from support.stacks import assert_decode_loop_is_attributed, marked_line, table

pytestmark = pytest.mark.gpu

SITES = PROGRAMS / "launch_sites.cu"
DECODE = PROGRAMS / "decode_loop.py"


def test_cpp_lines_and_idle_time(record):
    run = record(built("tests/programs/launch_sites"), options=["--stacks", "--cpu"])
    assert_whole(run)
    launches = {row["location"]: row["count"] for row in table(run.report, "gpu_lines")}
    expected = {"memset": 1, "plain": 10, "inlined": 10, "captured": 5}
    assert launches == {f"{SITES.name}:{marked_line(SITES, mark)}": count for mark, count in expected.items()}

    busy, asleep = table(run.report, "idle")[:2]
    assert (busy["thread"], busy["activity"], busy["line"]) == ("launching", "running", marked_line(SITES, "busy"))
    assert (asleep["activity"], asleep["line"]) == ("usleep", marked_line(SITES, "sleep"))


@needs_package("torch")
@pytest.mark.parametrize("options", [["--stacks"], ["--stacks", "--trace", "torch", "--cpu"]], ids=["stacks", "all"])
def test_training_is_attributed_forward_and_backward(record, options):
    run = record(sys.executable, TRAIN, 10, "small", options=options)
    assert_whole(run)
    lines = table(run.report, "gpu_lines", "--range", "^step$")
    assert sum(row["share"] for row in lines if row["file"] == str(TRAIN)) >= 0.95
    assert lines[0]["backward"] == 1
    assert "model(data)" in TRAIN.read_text().splitlines()[lines[0]["line"] - 1]
    if "torch" not in options:
        return
    assert 0.7 < sum(row["share"] for row in table(run.report, "idle") if row["thread"] == "launching") < 1.08
    share = run.report.value("""
        select 1.0 * (select sum(busy_ns) from gpu_operators where range_path like 'step/%')
               / sum(end_ns - start_ns) from kernels where range_path like 'step/%'""")
    assert share >= 0.95
    products = run.report.rows("""
        select name, count(*) from gpu_operators where module = 'TransformerEncoder.layers.5.linear1'
        and derived_flop = 2 * 2048 * 256 * 1024 and range_path like 'step/%' group by name""")
    assert products == [("aten::addmm", 10), ("aten::mm", 20)]


@needs_package("torch")
def test_a_captured_decode_loop_is_attributed_to_its_capture(record):
    run = record(sys.executable, DECODE, options=["--stacks", "--trace", "torch"])
    assert_whole(run)
    assert_decode_loop_is_attributed(run.report, {marked_line(DECODE, mark) for mark in ("query", "attention", "mlp")})
