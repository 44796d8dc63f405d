"""The reports on ranks, for a simulated halo exchange of 4,096 ranks."""

import json
from collections.abc import Sequence
from pathlib import Path

from bench.figures import MEGABYTES, SECONDS, Figure
from bench.intervals import Round, median, ratio
from bench.row import WARPGLASS, BenchError, Row, run, shuffled, timed
from bench.stats_rows import MAKE_REPORT, TARGET_MB

RANKS = 4096
STEPS = 128
REPORTS = "efficiency,paradigms,regions,waits,ranks,messages,collectives,matrix"
# Ranks and steps. The last two have as many events.
SIZES = {"short": (RANKS, STEPS), "long": (RANKS, 4 * STEPS), "few": (RANKS // 16, 64 * STEPS)}


def _measure(name: str, folder: Path) -> tuple[float, float, int]:
    """Seconds, peak megabytes and events. The report is made in the first round."""
    ranks, steps = SIZES[name]
    report, count, output = (folder / f"{name}.{ending}" for ending in ("wgr", "events", "json"))
    if not count.exists():
        count.write_text(run([MAKE_REPORT, "--ranks", ranks, "--steps", steps, report], folder)[0])
    seconds, megabytes = timed([WARPGLASS, "stats", report, "--report", REPORTS, "--format", "json"], output)
    found = json.loads(output.read_text())["efficiency"][0]
    if (found["ranks"], found["messages"], found["blamed_rank"]) != (ranks, 2 * ranks * steps, 1):
        raise BenchError(f"stats gave a wrong answer for {ranks} ranks: {found}")
    return seconds, megabytes, int(count.read_text())


def _round(folder: Path) -> Round:
    measured = {name: _measure(name, folder) for name in shuffled(SIZES)}
    seconds, megabytes, _ = measured["long"]
    for_an_event = {name: [1e9 * each[0] / each[2]] for name, each in measured.items()}
    return {**for_an_event, "seconds": [seconds], "memory": [megabytes]}


def _figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "`stats` on 4,096 ranks, 15 million events"
    return [
        Figure(f"{label}: time", median(rounds, "seconds"), SECONDS),
        Figure(f"{label}: time for an event / that with a quarter", ratio(rounds, "long", "short"), at_most=1.2),
        Figure(f"{label}: time / that of as many events on 256 ranks", ratio(rounds, "long", "few")),
        Figure(f"{label}: memory", median(rounds, "memory"), MEGABYTES, TARGET_MB),
    ]


ROW = Row("stats-ranks", _round, _figures, seconds=110, most_rounds=9, needs_gpu=False)
