"""`diff` and `stats --report trend`, mostly on recordings from an H100."""

import csv
import itertools
import json
import shutil

import pytest

from support.compare import PLAIN, RECORDINGS, SLOWER, assert_planted_slowdown_is_found, changed, diff, write_trace
from support.nvtx import Puppet
from support.paths import ROOT

COUNTERS = RECORDINGS / "counters"


def codes(tables):
    return [warning["code"] for warning in tables["warnings"]]


def test_no_two_warm_runs_of_pytorch_differ(warpglass):
    for pair in itertools.permutations((RECORDINGS / "training").glob("warm-*.wgr"), 2):
        assert diff(warpglass, *pair)["summary"][0]["significant_changes"] == 0, pair


def test_no_two_runs_of_one_program_differ(warpglass):
    for pair in [*itertools.combinations(PLAIN, 2), *itertools.combinations(SLOWER, 2)]:
        assert diff(warpglass, *pair)["summary"][0]["significant_changes"] == 0, pair
    assert "\nNo significant difference.\n" in warpglass("diff", *PLAIN[:2]).stdout


@pytest.mark.parametrize(
    ("before", "after"), [(PLAIN[:4], PLAIN[4:]), (PLAIN[::2], PLAIN[1::2]), (PLAIN[:7], PLAIN[7:])]
)
def test_eight_runs_of_one_program_do_not_differ_and_assume_nothing(warpglass, before, after):
    tables = diff(warpglass, *before, "vs", *after)
    assert tables["summary"] == [{"significant_changes": 0, "baseline_runs": len(before), "runs": len(after)}]
    assert not any(row.get("noise_assumed") for rows in tables.values() for row in rows)
    assert codes(tables) == []


@pytest.mark.parametrize("runs", [1, 2, 3, 4])
def test_a_planted_5_percent_slowdown_is_found(warpglass, runs):
    assert_planted_slowdown_is_found(diff(warpglass, *PLAIN[:runs], "vs", *SLOWER[:runs]))


def test_folders_are_several_runs_and_the_order_gives_the_sign(warpglass):
    tables = diff(warpglass, RECORDINGS / "slower", RECORDINGS / "plain")
    assert [row["run"] for row in tables["runs"]] == [str(path) for path in SLOWER + PLAIN]
    assert changed(tables, "kernels") == {"iterate": "faster"}
    assert changed(tables, "gpu_ranges") == {"step": "faster", "solve": "faster"}


def test_the_threshold_and_a_range_narrow_what_counts(warpglass):
    assert changed(diff(warpglass, PLAIN[0], SLOWER[0], "--threshold", "6%"), "kernels") == {}
    inside = diff(warpglass, PLAIN[0], SLOWER[0], "--range", "^solve$")
    assert [row["name"].split("(")[0] for row in inside["kernels"]] == ["iterate", "blend"]
    assert inside["copies"] == []


def test_a_kernel_is_matched_through_its_template_argument_and_shape(warpglass):
    tables = diff(warpglass, PLAIN[0], RECORDINGS / "retuned.wgr")
    assert changed(tables, "kernels") == {"void block_sums<1024>": "slower"}
    assert tables["kernels"][0]["baseline_name"].startswith("void block_sums<256>")
    assert tables["kernels"][0]["shape_change"].startswith("grid 65536 → 16384, block 256 → 1024")


def test_work_on_the_host_is_blamed_on_the_gaps_and_the_causes_add_up(warpglass):
    tables = diff(warpglass, PLAIN[0], RECORDINGS / "waiting.wgr")
    causes = {row["name"]: row["change_ns"] for row in tables["causes"]}
    assert changed(tables, "causes") == {"gaps": "slower"}
    assert causes["gaps"] == pytest.approx(40 * 1e6, rel=0.05)
    assert changed(tables, "ranges") == {"prepare": "new", "step": "slower"}
    wall = tables["overview"][0]
    assert sum(causes.values()) == wall["change"]
    assert wall["baseline"] == warpglass.report(PLAIN[0]).stats("overview")["overview"][0]["wall_ns"]


def test_counters_have_error_bars_and_show_the_added_instructions(warpglass):
    same = diff(warpglass, COUNTERS / "plain-1.wgr", COUNTERS / "plain-2.wgr", "--section", "*")
    assert (same["summary"][0]["significant_changes"], codes(same)) == (0, [])

    tables = diff(warpglass, COUNTERS / "plain-1.wgr", COUNTERS / "slower.wgr")
    assert changed(tables, "counters") == {"duration": "slower", "instructions": "higher"}
    rows = {row["counter"]: row for row in tables["counters"] if row["name"].startswith("iterate")}
    assert rows["instructions"]["change_share"] == pytest.approx(0.05, abs=0.001)
    read = rows["dram_bytes_read"]
    assert (read["status"], read["verdict"]) == ("estimated", "same")
    assert 0 < read["baseline_error"] < read["noise"]


def test_unlike_conditions_are_named(warpglass):
    assert codes(diff(warpglass, COUNTERS / "plain-1.wgr", COUNTERS / "cold.wgr")) == ["cache_differs"]
    assert codes(diff(warpglass, PLAIN[0], COUNTERS / "plain-1.wgr")) == ["recording_differs"]


def test_missing_data_is_marked_in_every_format(warpglass, tmp_path):
    (tmp_path / "cut.wgr").write_bytes(PLAIN[1].read_bytes()[:-1200])
    assert "cut_short" in codes(diff(warpglass, PLAIN[0], "cut.wgr"))
    assert "Data is missing (cut_short" in warpglass("diff", PLAIN[0], "cut.wgr").stdout
    assert "cut_short" in warpglass("diff", PLAIN[0], "cut.wgr", "--format", "csv").stdout


def test_imported_kernels_are_new_and_gone_unless_matched(warpglass, tmp_path):
    sides = write_trace(tmp_path / "a.json", {"naive": 900}), write_trace(tmp_path / "b.json", {"tiled": 300})
    assert changed(diff(warpglass, *sides), "kernels") == {"naive": "gone", "tiled": "new"}
    assert changed(diff(warpglass, *sides, "--match", "naive=tiled"), "kernels") == {"tiled": "faster"}


def test_imported_counters_are_compared_and_get_no_time_that_they_lack(warpglass):
    log = ROOT / "tests" / "foreign" / "nvprof-metrics.log"
    tables = diff(warpglass, log, log)
    assert {(row["verdict"], row["total_ns"]) for row in tables["kernels"] + tables["causes"]} == {("unknown", None)}
    assert {row["change"] for row in tables["counters"]} == {0}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([PLAIN[0]], "give two sides"),
        (PLAIN[:3], "OLD.. vs NEW.."),
        ([PLAIN[0], "vs"], "give two sides"),
        ([PLAIN[0], "absent.wgr"], "absent.wgr"),
        ([PLAIN[0], "."], "holds no .wgr file"),
        ([PLAIN[0], PLAIN[0], "vs", PLAIN[1]], "same recording"),
        ([*PLAIN[:2], "--range", "nothing"], "--range matches no range"),
        ([*PLAIN[:2], "--threshold", "5"], "not a percentage"),
        ([*PLAIN[:2], "--match", "iterate"], "write OLD=NEW"),
        ([*PLAIN[:2], "--match", "nothing=iterate"], "names 0 kernels"),
    ],
)
def test_wrong_use_is_named(warpglass, arguments, words):
    result = warpglass("diff", *arguments)
    assert (result.status, result.stdout) == (2, "")
    assert words in result.stderr


def trend(warpglass, *arguments):
    result = warpglass("stats", "--report", "trend", *arguments, "--format", "json")
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)["trend"]


def test_trend_has_a_row_for_each_run_in_the_order_of_time(warpglass):
    rows = trend(warpglass, RECORDINGS / "slower", *reversed(PLAIN[:2]), "--name", "^iterate")
    assert [row["run"] for row in rows] == [str(path) for path in [PLAIN[0], SLOWER[0], PLAIN[1], *SLOWER[1:]]]
    assert [round(row["kernel_ns"] / rows[0]["kernel_ns"], 2) for row in rows] == [1, 1.05, 1, 1.05, 1.05, 1.05]
    assert (rows[0]["tags"], rows[0]["kernels"]) == ("build=1", 40)

    latest = warpglass("stats", RECORDINGS / "plain", "-r", "trend", "--top", 2, "--format", "csv").stdout
    assert [row["tags"] for row in csv.DictReader(latest.splitlines())] == ["build=7", "build=8"]
    assert "alone" in warpglass("stats", PLAIN[0], "-r", "trend,kernels").stderr


def test_the_ranks_of_a_job_are_one_run(warpglass, tmp_path):
    for job, rank in itertools.product([0, 1], [0, 1]):
        write_trace(tmp_path / "jobs" / f"{job}-{rank}.json", {"k": 10 + job}, start_us=job, rank=rank, world_size=2)
    assert [(row["kernels"], row["kernel_ns"]) for row in trend(warpglass, "jobs")] == [(2, 20_000), (2, 22_000)]


def test_the_windows_of_one_record_are_one_run_and_so_is_a_folder(warpglass, tmp_path):
    (tmp_path / "runs" / "both").mkdir(parents=True)
    puppet = Puppet(warpglass, "--paused", output="runs/windows")
    for _ in range(2):
        puppet.start()
        puppet.do("whole inside")
        puppet.stop()
    puppet.finish()
    for path in PLAIN[:2]:
        shutil.copy(path, tmp_path / "runs" / "both")
    (tmp_path / "runs" / "notes.txt").write_text("no run")
    assert sorted((row["kernels"], row["ranges"]) for row in trend(warpglass, "runs")) == [(0, 2), (320, 160)]
