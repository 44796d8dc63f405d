"""The known answers of the GPU tests, read from their recordings in tests/fixtures."""

import pytest

from support import cuda, kernel, nccl, source, stacks
from support.paths import ROOT

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture
def h100(warpglass):
    return lambda name: warpglass.report(FIXTURES / f"h100-{name}.wgr")


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("matmul-sol", kernel.assert_matmul_is_counted_exactly),
        ("saxpy-basic", kernel.assert_saxpy_is_memory_bound),
        ("full", kernel.assert_bank_conflict_is_shown),
        ("full", kernel.assert_stride_is_shown),
        ("nccl", nccl.assert_collectives_of_two_ranks),
        ("nccl", cuda.assert_consistent),
        ("nccl", cuda.assert_nothing_lost),
        ("matmul-source", source.assert_matmul_is_hot_in_its_inner_product),
        ("saxpy-source", source.assert_saxpy_waits_for_global_memory),
    ],
)
def test_known_answer(h100, name, check):
    check(h100(name))


def test_a_bf16_product_is_under_the_roof_of_its_own_type(h100):
    kernel.assert_product_is_under_its_own_roof(h100("full"), "nvjet")


def test_every_figure_of_every_section_has_a_plausible_value_or_a_reason(h100):
    figures = kernel.kernel(h100("full"))["figures"]
    assert not [row["figure"] for row in figures if row["status"] == "not_collected"]
    assert all(row["value"] >= 0 for row in figures if row["value"] is not None)
    assert max(row["value"] or 0 for row in figures if row["unit"] == "share") < 1.001


def test_the_duration_is_the_timelines_and_a_ratio_has_its_own_error(h100):
    report = h100("saxpy-basic")
    figures = {row["figure"]: row for row in kernel.kernel(report, "saxpy")["figures"]}
    mean = report.value("select avg(end_ns - start_ns) from kernels where name like 'saxpy%'")
    assert (figures["duration"]["value"], figures["duration"]["status"]) == (pytest.approx(mean), "exact")
    assert 0 < figures["dram_busy"]["error"] < 0.05


def test_launches_that_were_slower_while_measured_get_a_warning(h100):
    (warning,) = kernel.kernel(h100("full"))["warnings"]
    assert (warning["code"], warning["message"].split("(")[0]) == ("duration_differs", "add_one")


def test_text_has_only_the_sections_that_were_recorded(warpglass, h100):
    text = warpglass("kernel", h100("matmul-sol").path).stdout
    assert "Roofline" in text
    assert "Compute pipes" not in text
    assert "~<" not in text


def test_lines_of_several_kernels_are_weighed_by_the_timeline(h100):
    report = h100("planted")
    tables = source.source(report)
    timeline = {row["name"]: row["share"] for row in report.stats("kernels")["kernels"]}
    assert {row["name"]: row["time_share"] for row in tables["kernels"]} == pytest.approx(timeline)
    assert [row["sampled_launches"] for row in tables["kernels"][:2]] == [26, 1]
    shares = [row["time_share"] for row in tables["lines"]]
    assert (sum(shares), shares) == (pytest.approx(1), sorted(shares, reverse=True))
    assert tables["lines"][1]["samples"] < tables["lines"][2]["samples"]


def test_training_is_attributed_to_its_lines(h100):
    lines = h100("train-stacks").stats("gpu_lines", options=["--range", "^step$"])["gpu_lines"]
    assert sum(row["share"] for row in lines if row["location"].startswith("train.py:")) >= 0.95
    assert [(row["location"], row["backward"]) for row in lines[:2]] == [("train.py:24", 1), ("train.py:24", 0)]


def test_folded_stacks_add_up_and_leave_out_parameters(h100):
    report = h100("train-stacks")
    times = stacks.stack_times(report, "gpu_stacks")
    work = " union all ".join(f"select end_ns - start_ns ns from {table}" for table in ("kernels", "copies", "memsets"))
    assert sum(times.values()) == report.value(f"select sum(ns) from ({work})")
    assert stacks.time_in(times, ";torch::autograd::Node::operator();") > 0


def test_a_captured_decode_loop_is_attributed_to_its_capture(h100):
    stacks.assert_decode_loop_is_attributed(h100("decode"), captured={17, 18, 19})


def test_idle_time_goes_to_the_busy_loop_and_the_sleep(h100):
    busy, asleep = h100("sites").stats("idle")["idle"][:2]
    assert (busy["function"].split("::")[-1], busy["total_ns"]) == ("prepare_slowly()", pytest.approx(200e6, rel=0.1))
    assert (asleep["activity"], asleep["total_ns"]) == ("usleep", pytest.approx(100e6, rel=0.1))


@pytest.mark.parametrize(("name", "warned"), [("saxpy-basic", True), ("matmul-source", True), ("decode", False)])
def test_times_that_span_measured_launches_get_a_warning(h100, name, warned):
    report = h100(name)
    codes = [warning["code"] for warning in report.stats("graphs", "gpu_ranges")["warnings"]]
    assert codes.count("includes_measuring") == warned
    assert "includes_measuring" not in [warning["code"] for warning in report.stats("kernels")["warnings"]]
