"""`gate` on recordings from an H100."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from support.compare import PLAIN, RECORDINGS, SLOWER, write_trace
from support.nvtx import NVTX_ONLY, program
from support.paths import ROOT

COUNTERS = RECORDINGS / "counters"
DOCUMENTED_RULES = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "compare.md").read_text(), re.DOTALL)[0]
WALL = 'measure = "wall"; max = "10s"'


def rules(*lines):
    """A rule from each line, whose keys are separated by semicolons."""
    return "".join("[[rule]]\n" + line.replace("; ", "\n") + "\n" for line in lines)


@pytest.fixture
def gate(warpglass, tmp_path):
    """Gives the exit status, and the checks or else the message. JUnit must agree with the status."""

    def run(report, toml, *options):
        (tmp_path / "rules.toml").write_text(toml)
        result = warpglass("gate", report, "rules.toml", *options, "--junit", "gate.xml", "--format", "json")
        suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite")
        found = {name: len(suite.findall(f"testcase/{name}")) for name in ("failure", "error")}
        assert (found["failure"], found["error"]) == (int(suite.get("failures")), int(suite.get("errors")))
        assert result.status == (2 if found["error"] else 1 if found["failure"] else 0)
        return result.status, json.loads(result.stdout)["checks"] if result.stdout else result.stderr

    return run


def test_a_report_without_calls_cannot_show_that_there_were_none(gate, tmp_path):
    lines = (ROOT / "tests/foreign/nvprof-trace.csv").read_text().splitlines(keepends=True)
    (tmp_path / "work.csv").write_text("".join(line for line in lines if "cudaLaunchKernel" not in line))
    rule = rules('call = "^cudaMalloc"; measure = "count"; max = 0; may_be_absent = true')
    status, (check,) = gate("work.csv", rule)
    assert (status, "does not record api_calls" in check["message"]) == (2, True)


def test_noise_larger_than_the_baseline_passes_nothing(gate):
    rule = rules('measure = "gpu_span"; max_increase = "5%"')
    status, (check,) = gate(ROOT / "examples/reports/h100-train.wgr", rule, "--baseline", RECORDINGS / "training")
    assert (status, "noise is more than its mean" in check["message"]) == (2, True)


def test_each_run_passes_against_the_others(gate):
    for run in PLAIN:
        status, checks = gate(run, DOCUMENTED_RULES, "--baseline", RECORDINGS / "plain")
        assert (status, len(checks)) == (0, 6)


def test_the_run_is_left_out_of_its_own_baseline(gate, warpglass):
    _, (check,) = gate(PLAIN[0], rules('measure = "wall"; max_increase = "50%"'), "--baseline", RECORDINGS / "plain")
    others = warpglass.report(*PLAIN[1:]).stats("trend")["trend"]
    assert check["baseline"] == pytest.approx(sum(row["wall_ns"] for row in others) / 7)
    assert check["noise_assumed"] == 0 < check["noise"]


@pytest.mark.parametrize("baseline", [PLAIN[0], RECORDINGS / "plain"])
def test_the_planted_slowdown_fails(gate, baseline):
    status, checks = gate(SLOWER[0], DOCUMENTED_RULES, "--baseline", baseline)
    assert status == 1
    assert [check["subject"] for check in checks if check["status"] == "failed"] == ["iterate(float*, int)"]


def test_a_renamed_kernel_is_held_to_its_baseline(gate, tmp_path):
    shutil.copy(PLAIN[0], tmp_path / "old.wgr")
    toml = 'baseline = "old.wgr"\n' + rules('kernel = "block_sums<256>"; max_increase = "10%"')
    status, (check,) = gate(RECORDINGS / "retuned.wgr", toml)
    assert (status, round(check["value"] / check["baseline"], 1)) == (1, 1.3)


def test_each_measure_has_the_value_that_stats_gives(gate, warpglass):
    stats = warpglass.report(PLAIN[0]).stats()
    overview, iterate = stats["overview"][0], stats["kernels"][0]
    expected = {
        'measure = "wall"': overview["wall_ns"],
        'measure = "gpu_busy"': overview["gpu_busy_ns"],
        'measure = "gpu_busy_share"': overview["gpu_busy_share"],
        'measure = "peak_memory"': overview["peak_memory_bytes"],
        'kernel = "."': overview["kernel_ns"],
        'kernel = "^iterate"; measure = "mean"': iterate["mean_ns"],
        'kernel = "^iterate"; measure = "longest"': iterate["max_ns"],
        'kernel = "."; in_range = "solve"; measure = "count"': 80,
        'copy = "HtoD"; measure = "bytes"': 40 * 4 * 2**20,
        'range = "^step$"': stats["ranges"][0]["total_ns"],
        'gpu_range = "^step$"': stats["gpu_ranges"][0]["total_ns"],
        'call = "cudaMalloc$"; measure = "count"': 4,
    }
    status, checks = gate(PLAIN[0], rules(*(f"{line}; min = 0" for line in expected)))
    assert status == 0
    assert [check["value"] for check in checks] == pytest.approx(list(expected.values()))


def test_limits_are_read_in_their_units(gate):
    bounds = {
        'measure = "wall"; max = "1.5 ms"': 1.5e6,
        'measure = "peak_memory"; max = "2MiB"': 2**21,
        'measure = "gpu_busy_share"; min = "80%"': 0.8,
        'kernel = "blend"; measure = "memory_throughput"; min = "9TB/s"': 9e12,
        'kernel = "blend"; measure = "smsp__inst_executed.sum"; max = 1e3': 1000,
    }
    status, checks = gate(COUNTERS / "plain-1.wgr", rules(*bounds))
    assert status == 1
    assert [(check["status"], check["bound"]) for check in checks] == [("failed", bound) for bound in bounds.values()]


def test_a_counter_is_held_to_its_baseline(gate, warpglass):
    toml = rules('kernel = "iterate"; measure = "instructions"; max_increase = "1%"')
    assert gate(COUNTERS / "plain-2.wgr", toml, "--baseline", COUNTERS / "plain-1.wgr")[0] == 0
    status, (check,) = gate(COUNTERS / "slower.wgr", toml, "--baseline", COUNTERS / "plain-1.wgr")
    assert (status, check["estimated"]) == (1, 1)
    cold = warpglass("gate", COUNTERS / "cold.wgr", "rules.toml", "--baseline", COUNTERS / "plain-1.wgr")
    assert "caches were cold" in cold.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('kernel = "itterate"; max = "1s"', "no kernel matches 'itterate'; did you mean iterate"),
        ('call = "cudaFree"; measure = "count"; max = 0', "no call matches"),
        ('kernel = "."; in_range = "stop"; max = "1s"; may_be_absent = true', "no range matches 'stop'"),
        ('kernel = "blend"; measure = "instructions"; max = 1; may_be_absent = true', "record with --counters"),
        ('kernel = "."; measure = "instructions"; max = 1; each = true', "none of the names"),
    ],
)
def test_a_rule_that_sees_nothing_is_an_error_beside_the_others(gate, line, words):
    status, checks = gate(PLAIN[0], rules('measure = "wall"; max = "1ns"', line))
    assert (status, checks[0]["status"], checks[-1]["status"]) == (2, "failed", "error")
    assert checks[-1]["message"].startswith("rules.toml:4: ")
    assert words in checks[-1]["message"]


def test_a_time_that_was_never_measured_passes_no_limit(gate):
    toml = rules(WALL, 'kernel = "."; max = "1s"', 'kernel = "."; measure = "count"; min = 1')
    _, checks = gate(ROOT / "tests" / "foreign" / "nvprof-metrics.log", toml)
    assert [check["status"] for check in checks] == ["error", "error", "passed"]


def test_what_the_baseline_lacks_is_an_error(gate):
    status, (check,) = gate(
        RECORDINGS / "waiting.wgr", rules('range = "prepare"; max_increase = "5%"'), "--baseline", PLAIN[0]
    )
    assert status == 2
    assert "the baseline has no such event" in check["message"]


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("", "has no [[rule]]"),
        ("[rule]\nmax = 1", "double brackets"),
        ("[[rule]\n", "rules.toml:1: not valid TOML"),
        ("ranks = 1.5\n" + rules(WALL), "whole number"),
        (rules('measure = "wall"; maks = "1s"'), "rules.toml:3: unknown key 'maks'"),
        (rules('measure = "wall"'), "no limit"),
        (rules('max = "1s"'), "names no events"),
        (rules('measure = "wall"; max = 5'), 'needs a unit, as in "5ms"'),
        (rules('measure = "wall"; max = "5%"'), "not a time"),
        (rules('measure = "wall"; max = nan'), "not a time"),
        (rules('measure = "gpu_busy_share"; min = 0.8'), "needs a unit"),
        (rules('kernel = "."; measure = "count"; max_increase = 0.05'), "needs a unit"),
        (rules('kernel = "."; measure = "count"; max = -1'), "negative"),
        (rules('measure = "wall"; max_increase = "5%"'), "needs a baseline"),
        (rules('kernel = "."; measure = "wall"; max = "1s"'), "no measure of kernels"),
        (rules('kernel = "."; range = "step"; max = "1s"'), "in_range"),
        (rules('kernel = "("; max = "1s"'), "not a regular expression"),
        (rules('kernel = "."; each = "yes"; max = "1s"'), "true or false"),
    ],
)
def test_wrong_rules_are_named(gate, toml, words):
    status, message = gate(PLAIN[0], toml)
    assert status == 2
    assert words in message


def test_a_report_that_is_cut_or_damaged_is_an_error_on_either_side(gate, tmp_path):
    whole = PLAIN[1].read_bytes()
    middle = len(whole) // 2
    for broken in (whole[:-1200], whole[:middle] + bytes(64) + whole[middle + 64 :]):
        (tmp_path / "broken.wgr").write_bytes(broken)
        for status, message in (
            gate("broken.wgr", rules(WALL)),
            gate(PLAIN[0], rules(WALL), "--baseline", "broken.wgr"),
        ):
            assert status == 2
            assert "data is missing" in message
            assert "broken.wgr" in message


def test_a_job_without_its_last_rank_is_an_error(gate, warpglass, tmp_path):
    script = 'for rank in 0 1; do RANK=$rank WORLD_SIZE=3 "$0" leaf; done'
    recorded = warpglass.record("sh", "-c", script, program("habits"), options=NVTX_ONLY).report.path
    imported = write_trace(tmp_path / "rank0.json", {"k": 1}, rank=0, world_size=2)
    for report, words in ((recorded, "lacks rank 2"), (imported, "lacks rank 1")):
        status, message = gate(report, rules(WALL))
        assert status == 2
        assert words in message
    assert gate(recorded, "ranks = 2\n" + rules(WALL))[0] == 0


def test_names_stay_text_in_junit(gate, tmp_path):
    trace = write_trace(tmp_path / "trace.json", {'f<"&">]]>\x01\uffff': 5})
    gate(trace, rules('name = "<a>"; kernel = "."; each = true; max = "1us"'))
    assert ElementTree.parse(tmp_path / "gate.xml").find(".//testcase").get("name") == '<a>: f<"&">]]>\\x01\ufffd'


def test_junit_never_replaces_an_input(warpglass, tmp_path):
    (tmp_path / "rules.toml").write_text(rules(WALL))
    assert warpglass("gate", PLAIN[0], "rules.toml", "--junit", "rules.toml").status == 2
    assert (tmp_path / "rules.toml").read_text() == rules(WALL)
