"""`warpglass source` on a recording of tests/gpu/programs/source from an H100."""

import csv
import io

import pytest

from support.paths import ROOT
from support.source import assert_planted_faults_are_found, source

RECORDING = ROOT / "tests" / "fixtures" / "h100-planted.wgr"
VIEWS = ["kernels", "lines", "stalls", "waste", "counts", "instructions", "source", "sass", "ptx", "sampling"]


@pytest.fixture
def report(warpglass):
    return warpglass.report(RECORDING)


def test_planted_faults_land_on_their_lines(report):
    assert_planted_faults_are_found(report)


def test_every_view_adds_up_to_the_samples_taken(report):
    taken = report.value("select sum(samples) from source_lines")
    tables = source(report, "--view", "kernels,lines,stalls,instructions,sass")
    assert {sum(row["samples"] for row in rows) for name, rows in tables.items() if name != "warnings"} == {taken}
    assert taken <= report.value("select sum(samples) from pc_sampling")
    assert not [row["stall"] for row in tables["stalls"] if row["label"] == row["stall"]], "these need plain words"


@pytest.mark.parametrize("view", VIEWS)
def test_csv_has_the_rows_of_json_and_text_fits_the_terminal(warpglass, report, view):
    rows = source(report, "divergent", "--view", view)[view]
    printed = warpglass("source", RECORDING, "divergent", "--view", view, "--format", "csv").stdout
    assert [list(row) for row in csv.DictReader(io.StringIO(printed))] == [list(row) for row in rows] != []
    text = warpglass("source", RECORDING, "divergent", "--view", view, env={"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("name", "kernels"),
    [("calling", 1), ("_Z7callingPfi", 1), ("ing(", 4), ("^(calling|divergent)", 2)],
)
def test_a_name_is_a_function_a_symbol_a_part_or_a_pattern(report, name, kernels):
    assert len(source(report, name)["kernels"]) == kernels


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no report was given"),
        ([ROOT / "tests" / "golden" / "v1.wgr"], "record --source"),
        ([RECORDING, "absent"], "no kernel with samples matches"),
        ([RECORDING, "--view", "all"], "is not a view"),
        ([RECORDING, "--line", "planted.cu"], "is not a line"),
        ([RECORDING, "--line", "9999"], "has code at that line"),
        ([RECORDING, "--source-root", "absent"], "is not a folder"),
    ],
)
def test_wrong_use_exits_with_2_and_prints_no_data(warpglass, arguments, message):
    result = warpglass("source", *arguments)
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("flags", [["--no-embed-source"], ["--source-root", "."], ["--source", "--trace", "nvtx"]])
def test_record_refuses_flags_that_would_do_nothing(warpglass, flags):
    result = warpglass("record", *flags, "--", "true")
    assert result.status == 2
    assert "--source" in result.stderr


def test_the_wait_for_stores_is_charged_to_the_exit(report):
    rows = source(report, "--view", "sass")["sass"]
    draining = [row for row in rows if row["top_stall"] == "drain"]
    assert {row["sass"] for row in draining} == {"EXIT"}
    assert all(row["executed"] > 0 for row in draining)
