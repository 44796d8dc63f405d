"""The benchmarks' estimates, intervals and verdicts."""

import random
import statistics

import pytest

from bench import intervals
from bench.figures import Figure, markdown_table
from bench.intervals import FEWEST_ROUNDS, Estimate, difference, median, ratio


def simulate(generator, true_ratio, rounds, turns, process_noise, turn_noise):
    def process(scale):
        speed = generator.lognormvariate(0, process_noise)
        return [scale * speed * generator.lognormvariate(0, turn_noise) for _ in range(turns)]

    return [{"ours": process(true_ratio), "base": process(1)} for _ in range(rounds)]


def test_drift_that_both_variants_share_cancels():
    rounds = [{"ours": [1.25 * speed], "base": [speed]} for speed in (1, 2, 4, 8, 16)]
    assert ratio(rounds, "ours", "base") == Estimate(1.25, 5, (1.25, 1.25))


def test_one_wild_round_does_not_move_the_estimate():
    rounds = [{"ours": [seconds], "base": [1]} for seconds in (2, 2, 2, 2, 90)]
    assert ratio(rounds, "ours", "base").value == 2
    assert difference(rounds, "ours", "base").value == 1
    assert ratio(rounds, "ours", "base", statistics.fmean).value == pytest.approx(19.6)


def test_a_cost_in_one_turn_of_ten_counts():
    assert ratio([{"ours": [1] * 9 + [6], "base": [1] * 10}], "ours", "base").value == 1.5


def test_many_turns_of_few_processes_give_no_interval():
    rounds = simulate(random.Random(1), 1, FEWEST_ROUNDS - 1, turns=100, process_noise=0, turn_noise=0.001)
    assert ratio(rounds, "ours", "base").interval is None


def test_rounds_that_lack_a_variant_are_left_out():
    rounds = [{"ours": [3], "base": [1]}, {"base": [1]}]
    assert ratio(rounds, "ours", "base") == Estimate(3, 1)
    assert ratio(rounds, "absent", "base") is None
    assert median(rounds, "ours") == Estimate(3, 1, exact=True)


@pytest.mark.parametrize(("rounds", "turns"), [(15, 1), (7, 4)])
def test_the_interval_holds_the_truth_when_processes_differ_more_than_turns(monkeypatch, rounds, turns):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)
    generator = random.Random(2)
    found = [ratio(simulate(generator, 1.1, rounds, turns, 0.05, 0.03), "ours", "base").interval for _ in range(150)]
    assert 0.88 <= statistics.fmean(low <= 1.1 <= high for low, high in found) < 1


@pytest.mark.parametrize(
    ("estimate", "verdict"),
    [
        (Estimate(1.0, 9, (0.99, 1.02)), "met"),
        (Estimate(1.0, 9, (0.99, 1.03)), "unresolved"),
        (Estimate(1.04, 9, (1.01, 1.05)), "unresolved"),
        (Estimate(1.04, 9, (1.03, 1.05)), "missed"),
        (Estimate(0.5, 2), "unresolved"),
        (Estimate(0.5, 1, exact=True), "met"),
        (Estimate(1.5, 1, exact=True), "missed"),
        (None, "not measured"),
    ],
)
def test_verdicts(estimate, verdict):
    assert Figure("figure", estimate, at_most=1.02).verdict == verdict


def test_the_table():
    table = markdown_table([Figure("a", Estimate(1.01, 9, (1, 1.015)), at_most=1.02), Figure("b", Estimate(1.4, 2))])
    assert table.splitlines()[2:] == [
        "| a | 1.010x | 1.000x to 1.015x | 9 | at most 1.020x | met |",
        "| b | 1.400x |  | 2 |  |  |",
    ]
