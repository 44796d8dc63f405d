"""`advise` on recordings from an H100, whose faults were planted and whose fixes were timed."""

import csv
import json
import re
import statistics

import pytest

from examples.pairs import score
from standin.replay import needs_standin, replay
from support.paths import ROOT
from support.samples import SAMPLES

H100 = score.RECORDINGS
FOREIGN = ROOT / "tests" / "foreign"


def found(name):
    return [row["finding"] for row in score.advise(H100 / f"{name}.wgr")["findings"]]


def assert_adds_up(advice):
    (overview,) = advice["overview"]
    assert sum(row["time_ns"] for row in advice["time"]) == overview["wall_ns"]
    assert min(row["time_ns"] for row in advice["time"]) >= 0
    assert overview["retimed_ns"] == pytest.approx(overview["steady_ns"], rel=0.02)
    assert sum(row["share"] for row in advice["critical_path"]) == pytest.approx(1, abs=0.02)
    assert all(0 <= row["saving_ns"] <= overview["steady_ns"] for row in advice["findings"])


def test_each_planted_fault_ranks_first_and_its_fix_removes_it():
    scores = score.scores(H100)
    assert len(scores) >= 12
    assert [each.name for each in scores if each.rank != 1 or each.remains] == []
    assert statistics.median(abs(each.error) for each in scores) < 0.25


def test_the_published_table_is_what_advise_gives():
    assert score.tables(H100) in (ROOT / "docs" / "benchmarks.md").read_text(), "see python3 -m examples.pairs.score"


def test_the_parts_sum_to_the_wall_time_and_the_graph_gives_it_back():
    for report in H100.glob("*.wgr"):
        assert_adds_up(score.advise(report))


@pytest.mark.parametrize("name", [name for name in score.COUNTER_PAIRS if score.is_recorded(H100, name)])
def test_measuring_counters_is_taken_out_of_the_time(name):
    (overview,) = score.advise(H100 / f"{name}-slow.wgr")["overview"]
    unprofiled_ns = 1e6 * score.measured(H100, name)[0]
    assert overview["steady_ns"] > 2 * unprofiled_ns
    assert overview["unprofiled_estimate_ns"] == pytest.approx(unprofiled_ns, rel=0.12)


@pytest.mark.parametrize("name", score.WHAT_IFS)
def test_what_if_matches_the_real_change_in_two_streams(name):
    loop_ms, saved_ms = score.measured(H100, name)
    assert score.what_if_ms(H100, name) == pytest.approx(saved_ms, abs=0.02 * loop_ms)


def test_a_range_includes_the_thread_that_runs_its_backward_pass():
    report = ROOT / "tests/recordings/compared/training/warm-2.wgr"
    (answer,) = score.advise(report, "--what-if", "^step$=2x")["what_if"]
    assert 0.38 < answer["share"] <= 0.5


def test_a_free_that_starts_a_library_is_not_saved_by_a_pool():
    trace = SAMPLES / "kineto/a100-alexnet-2023.json.gz"
    if not trace.exists():
        pytest.skip("the sample traces are absent")
    assert all(row["saving_ns"] < 1e9 for row in score.advise(trace)["findings"] if row["finding"] == "allocation")


def test_what_ifs_alone_and_together():
    questions = ["--what-if", "long_branch=2x", "--what-if", "loop/side=2x", "--what-if", "DtoH=1x"]
    advice = score.advise(H100 / "two_streams.wgr", *questions)
    assert [round(row["share"], 1) for row in advice["what_if"]] == [0.3, 0, 0, 0.5]
    assert advice["what_if"][-1]["question"] == "all together"
    on_path = {row["name"].split("(")[0]: round(row["share"], 1) for row in advice["critical_path"]}
    assert (on_path["long_branch"], on_path["short_branch"]) == (1, 0)


def test_the_reference_workloads():
    assert found("overlap-1")[0] == "copy_overlap"
    assert found("storm") == ["launch_bound"]
    assert found("train-small")[0] == "launch_bound"
    assert "launch_bound" not in found("train-large")


@pytest.mark.parametrize(
    ("name", "steps", "operations"), [("overlap-1", 8, 12), ("launch_bound-fixed", 201, 50), ("train-small", 17, 327)]
)
def test_steps_are_found_without_annotations(name, steps, operations):
    (overview,) = score.advise(H100 / f"{name}.wgr")["overview"]
    assert (overview["steps"] + overview["warm_up_steps"], overview["step_operations"]) == (steps, operations)


def test_the_steps_that_compile_are_the_outliers():
    outliers = score.advise(H100 / "late_compilation-slow.wgr")["outliers"]
    assert [row["step"] % 10 for row in outliers] == [0] * 5


def test_a_kernel_at_the_roof_is_left_alone():
    (finding,) = score.advise(H100 / "spills-fixed.wgr")["findings"]
    assert (finding["finding"], finding["saving_ns"]) == ("at_the_roof", 0)


def test_a_finding_has_its_range_kernel_and_line(warpglass):
    report = H100 / "bank_conflicts-source.wgr"
    finding = score.advise(H100 / "bank_conflicts-slow.wgr", str(report))["findings"][0]  # counters, and samples
    line = warpglass.report(report).value("select line from source_lines order by shared_wavefronts desc limit 1")
    assert (finding["finding"], finding["range"]) == ("bank_conflicts", "loop")
    assert "transpose<0>" in finding["name"]
    assert finding["source"].endswith(f"kernel_pairs.cu:{line}")


def test_missing_data_comes_with_the_command_that_gets_it():
    commands = [row["command"] for row in score.advise(H100 / "starved-slow.wgr")["missing"]]
    assert "warpglass record --cpu --stacks -- build/examples/pairs starved slow" in commands


def test_every_format_has_the_finding_and_marks_its_saving_as_an_estimate(warpglass):
    def output(name):
        result = warpglass("advise", H100 / "pageable_copies-slow.wgr", "--format", name, "--top", "1")
        assert (result.status, result.stderr) == (0, "")
        return result.stdout

    for name, start in [("text", "\n"), ("markdown", "\n### ")]:
        assert f"{start}1. Copies of pageable memory: would save ~" in output(name).replace("\\~", "~")
        assert "1 more; --top 0 lists all." in output(name)
    (row,) = csv.DictReader(output("csv").split("# findings\n")[1].split("# overview")[0].strip().splitlines())
    assert (row["finding"], row["estimated"]) == ("pageable_copies", "1")
    assert int(row["saving_ns"]) == json.loads(output("json"))["findings"][0]["saving_ns"]


def test_names_stay_text_in_markdown_and_on_a_terminal(warpglass, tmp_path):
    name = "k`|*<b>\x1b[31m\n# x"
    events = [
        {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": 1000 * step, "dur": 500}
        | {"args": {"device": 0, "stream": 7, "correlation": step, "grid": [1, 1, 1], "block": [32, 1, 1]}}
        for step in range(1, 9)
    ]
    devices = [{"id": 0, "name": "GPU", "numSms": 132}]
    (tmp_path / "trace.json").write_text(json.dumps({"deviceProperties": devices, "traceEvents": events}))
    markdown = warpglass("advise", "trace.json", "--format", "markdown").stdout
    assert "- **Where:** `` k`|*<b>\\x1b[31m\\n# x ``\n" in markdown
    assert "| k\\`\\|\\*\\<b\\>\\\\x1b\\[31m\\\\n\\# x |" in markdown
    assert "\x1b" not in markdown + warpglass("advise", "trace.json").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--what-if", "saxpy"], "write 'saxpy' as PATTERN=SPEEDUP"),
        (["--what-if", "=2x"], "as PATTERN=SPEEDUP"),
        *((["--what-if", f"saxpy={factor}"], "is not a speed-up") for factor in ("2", "0x", "-2x", "nanx", "x", "")),
        (["--what-if", "(=2x"], "--what-if"),
        (["--what-if", "gemm=2x"], "matches no kernel, copy or range"),
        (["--format", "xml"], "text, csv, json or markdown"),
        (["--top=-1"], "0 gives them all"),
    ],
)
def test_wrong_use(warpglass, words, message):
    result = warpglass("advise", H100 / "overlap-1.wgr", *words)
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_report_that_is_cut_short_says_so_in_every_format(warpglass, tmp_path):
    (tmp_path / "cut.wgr").write_bytes((H100 / "train-small.wgr").read_bytes()[:-2000])
    assert "Data is missing (" in warpglass("advise", "cut.wgr").stdout
    assert "> **Warning:**" in warpglass("advise", "cut.wgr", "--format", "markdown").stdout
    assert any(row["incomplete"] for row in score.advise(tmp_path / "cut.wgr")["warnings"])


@pytest.mark.parametrize("name", ["kineto.json", "xla.json", "nvprof-trace.csv", "ncu-details.csv"])
def test_imported_timelines(name):
    assert_adds_up(score.advise(FOREIGN / name))


def test_without_a_timeline_it_says_how_to_get_one():
    advice = score.advise(FOREIGN / "nvprof-metrics.csv")
    assert (advice["overview"], advice["missing"][0]["command"]) == ([], "warpglass record -- PROGRAM")


@pytest.mark.skipif(not SAMPLES.exists(), reason=f"no sample traces in {SAMPLES}: set WARPGLASS_SAMPLE_TRACES")
def test_a_real_trace_that_begins_with_a_full_queue():
    advice = score.advise(SAMPLES / "nsys" / "2gpu-copy-heavy.sqlite.xz")
    assert_adds_up(advice)
    assert (advice["critical_path"][0]["name"], advice["critical_path"][0]["share"] > 0.9) == ("HtoD", True)


@needs_standin
def test_the_first_findings_end_the_summary_of_record(warpglass):
    run = replay(warpglass, "play=launches", ["--stacks"])
    findings = score.advise(run.report.path)["findings"]
    summary = run.stderr.split("What to fix first\n")[1]
    assert re.findall(r"^\d\. (.*?):", summary, re.MULTILINE) == [row["title"] for row in findings[:3]] != []
    assert findings[0]["source"]
    assert "`warpglass advise run.wgr`" in summary
