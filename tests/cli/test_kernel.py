"""`warpglass kernel` on a report without counters."""

import pytest

from standin.replay import needs_standin, toy
from support.kernel import first_class, kernel
from support.paths import ROOT

TRAINING = ROOT / "examples/reports/h100-train.wgr"


@pytest.fixture
def report(warpglass):
    return warpglass.report(TRAINING)


def test_shows_all_that_needs_no_counters(report):
    tables = kernel(report)
    expected = {row["class"]: row["occupancy"] for row in report.stats("occupancy")["occupancy"]}
    shown = {row["class"]: row["value"] for row in tables["figures"] if row["figure"] == "theoretical_occupancy"}
    assert shown == pytest.approx(expected)
    assert {row["class"]: row["occupancy"] for row in tables["occupancy"] if row["current"]} == expected
    assert [warning["code"] for warning in tables["warnings"]] == ["no_counters"]

    found = first_class(report)
    assert found["waves"] == pytest.approx(found["blocks"] / (132 * found["blocks_per_sm"]))
    assert found["memory_used"] > 0
    assert found["verdict"] is found["achieved_occupancy"] is found["memory_throughput"] is None


def test_text_says_how_to_get_what_is_missing(warpglass):
    text = warpglass("kernel", TRAINING).stdout
    for words in ("record --counters -- PROGRAM", "Theoretical occupancy", "Local memory", "3 of 55 launch classes"):
        assert words in text
    assert "Roofline" not in text
    assert "--counters=sol" in warpglass("kernel", TRAINING, "--section", "roofline", "--top", 1).stdout


def test_a_launch_is_counted_among_those_of_its_name(report):
    name = first_class(report)["name"]
    durations = report.column(f"select end_ns - start_ns from kernels where name = '{name}' order by start_ns")
    (row,) = kernel(report, name, "--launch", 7)["kernels"]
    assert (row["launch"], row["count"], row["total_ns"]) == (7, 1, durations[6])


def test_a_program_of_the_kernels_name_is_not_taken_for_a_report(report, tmp_path):
    (tmp_path / "flash_bprop").write_text("#!/bin/sh\n")
    assert "flash_bprop" in first_class(report, "flash_bprop")["name"]


def test_stats_has_no_counter_reports_by_default(report):
    assert not {"counters", "metrics"} & set(report.stats())
    assert report.stats("counters")["counters"] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no report was given"),
        ([TRAINING, "no_such_thing"], "no kernel of that name"),
        ([TRAINING, "missing.wgr"], "missing.wgr"),
        ([TRAINING, "--section", "memroy"], "did you mean memory?"),
        ([TRAINING, "--metrics", "flop_count_s"], "flop_count_sp"),
        ([TRAINING, "--launch", "0"], "counted from 1"),
        ([TRAINING, "--launch", "99999999"], "there is no launch"),
        ([TRAINING, "--top", "-1"], "0 gives them all"),
        ([TRAINING, "--baseline", "a", "--baseline", "b"], "one kernel"),
        ([TRAINING, "--section-file", "none.toml"], "cannot read none.toml"),
    ],
)
def test_wrong_use_names_the_fix(warpglass, arguments, message):
    result = warpglass("kernel", *arguments)
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


@needs_standin
@pytest.mark.parametrize("options", [["--counters"], ["--source"], ["--counters", "--source"]], ids=" ".join)
def test_without_permission_the_cause_is_told_and_launch_statistics_stay(warpglass, options):
    run = toy(warpglass, "a=20", options, {"STANDIN_REFUSAL": "35"})
    assert (run.status, run.stderr.count("NVreg_RestrictProfilingToAdminUsers")) == (0, 1)
    found = first_class(run.report)
    assert (found["count"], found["achieved_occupancy"]) == (20, None)
    assert (found["duration"], found["registers"], found["local_memory"]) == (20_000, 16, 0)
    shown = warpglass("kernel", run.report.path, env={"COLUMNS": "80"})
    (command,) = (line for line in run.stderr.splitlines() if "NVreg_RestrictProfilingToAdminUsers" in line)
    assert command in shown.stdout.splitlines()
    assert (shown.stdout + shown.stderr).count("NVreg_RestrictProfilingToAdminUsers") == 1
    assert "\\n" not in shown.stdout


@pytest.mark.parametrize(("unit", "status"), [('unit = "bytes"', 2), ("", 2), ('unit = "share"', 0)])
def test_only_a_share_can_take_part_in_the_verdict(warpglass, tmp_path, unit, status):
    figure = f'id = "mine"\nformula = "dram__bytes_read.sum / 1e12"\nbound = "memory"\n{unit}'
    (tmp_path / "mine.toml").write_text(f'name = "own"\n[[figure]]\n{figure}\n')
    result = warpglass("kernel", TRAINING, "--top", 1, "--section-file", "mine.toml")
    assert (result.status, 'mine.toml:2: bound needs unit = "share"' in result.stderr) == (status, status == 2)
