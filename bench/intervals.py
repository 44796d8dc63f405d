"""Estimates with 95% bootstrap intervals, from interleaved rounds.

A round runs every variant in a fresh process, and each process gives one or more timings. Timings of one process are
alike in ways that have nothing to do with the variant, so only rounds count as independent: the bootstrap draws rounds,
and then turns within each.
"""

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

RESAMPLES = 2000
# With fewer, even the range of all rounds holds their true median far less often than 95 times in 100.
FEWEST_ROUNDS = 5

Round = dict[str, list[float]]  # each variant's measurements, turn by turn
Pairs = Sequence[tuple[float, float]]
Center = Callable[[Sequence[float]], float]


@dataclass(frozen=True)
class Estimate:
    value: float
    rounds: int
    interval: tuple[float, float] | None = None
    exact: bool = False  # a count or a size, which is judged without an interval


def ratio(rounds: Sequence[Round], variant: str, baseline: str, center: Center = statistics.median) -> Estimate | None:
    """Within a round all turns are added up, so that a cost which comes only now and then still counts."""

    def of_round(pairs: Pairs) -> float:
        return sum(ours for ours, _ in pairs) / sum(theirs for _, theirs in pairs)

    return _estimate(_paired(rounds, variant, baseline), of_round, center)


def difference(rounds: Sequence[Round], variant: str, baseline: str) -> Estimate | None:
    def of_round(pairs: Pairs) -> float:
        return statistics.fmean(ours - theirs for ours, theirs in pairs)

    return _estimate(_paired(rounds, variant, baseline), of_round, statistics.median)


def median(rounds: Sequence[Round], name: str) -> Estimate | None:
    values = [statistics.fmean(measured[name]) for measured in rounds if measured.get(name)]
    return Estimate(statistics.median(values), len(values), exact=True) if values else None


def _paired(rounds: Sequence[Round], variant: str, baseline: str) -> list[Pairs]:
    both = [measured for measured in rounds if measured.get(variant) and measured.get(baseline)]
    return [list(zip(measured[variant], measured[baseline], strict=True)) for measured in both]


def _estimate(rounds: Sequence[Pairs], of_round: Callable[[Pairs], float], center: Center) -> Estimate | None:
    if not rounds:
        return None
    value = center([of_round(pairs) for pairs in rounds])
    if len(rounds) < FEWEST_ROUNDS:
        return Estimate(value, len(rounds))
    draw = random.Random(0).choices
    resampled = [
        center([of_round(draw(pairs, k=len(pairs))) for pairs in draw(rounds, k=len(rounds))]) for _ in range(RESAMPLES)
    ]
    fortieths = statistics.quantiles(resampled, n=40, method="inclusive")
    return Estimate(value, len(rounds), (fortieths[0], fortieths[-1]))
