"""How the benchmarks take turns, survive failures and save their samples."""

import json
import sys

import pytest

from bench.profilers import BARE_CUPTI, Profiler
from bench.row import BenchError, Row
from bench.runner import Runner
from bench.turns import take_turns


def player(name, before="pass"):
    """Answers turn n with n seconds."""
    script = f"import sys\n{before}\nprint('ready')\nfor n, _ in enumerate(sys.stdin): print(f'turn_s={{n}}')"
    return Profiler(name), [sys.executable, "-u", "-c", script]


def test_the_first_turn_is_not_counted_and_a_broken_variant_is_left_out(tmp_path, capsys):
    measured = take_turns([player("a"), player("b"), player("broken", "sys.exit('no such module')")], 3, tmp_path)
    assert measured == {"a": [1, 2, 3], "b": [1, 2, 3]}
    assert "no such module" in capsys.readouterr().err


def test_a_profiler_that_collected_nothing_is_not_timed(tmp_path):
    with pytest.raises(BenchError, match="too few variants"):
        take_turns([player("a"), (BARE_CUPTI, player("b")[1])], 1, tmp_path)


def test_samples_survive_a_failure_and_later_rows_still_run(tmp_path):
    answers = [{"x": [2.0]}, {"x": [1.0]}]

    def fail_third_time(_folder):
        if not answers:
            raise BenchError("wrong answer")
        return answers.pop()

    rows = [Row("flaky", fail_third_time, list, seconds=1), Row("sound", lambda _: {"y": [3.0]}, list, seconds=1)]
    runner = Runner(tmp_path / "samples.json", rounds=3)
    runner.run(rows, budget_s=1000)
    assert runner.failures == {"flaky": "wrong answer"}
    saved = json.loads((tmp_path / "samples.json").read_text())
    assert saved == {"flaky": [{"x": [1.0]}, {"x": [2.0]}], "sound": [{"y": [3.0]}] * 3}


def test_a_spent_budget_starts_no_round(tmp_path):
    runner = Runner(tmp_path / "samples.json", rounds=None)
    runner.run([Row("late", lambda _: {"x": [1.0]}, list, seconds=1)], budget_s=-1)
    assert runner.samples == {}
