"""`warpglass stats` on synthetic reports, beside the time that zstd alone takes to unpack them."""

import json
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bench.figures import MEGABYTES, SECONDS, Figure
from bench.intervals import Round, median, ratio
from bench.row import BUILD, WARPGLASS, BenchError, Command, Row, run, timed

MAKE_REPORT = BUILD / "bench" / "make_report"
ZSTD_FLOOR = BUILD / "bench" / "zstd_floor"

LAUNCHES_FOR_AN_EVENT = 0.475  # each launch has its call, and there are some ranges and copies
CORES = 2
TARGET_NS_FOR_AN_EVENT = 50  # 20 million events a second
TARGET_MB = 500
DISTINCT_NAMES = 10_000_000


def _report(folder: Path, option: str, size: int) -> tuple[Path, int]:
    """Makes the report in the first round. Returns it, and how many events it holds."""
    report, count = folder / "run.wgr", folder / "events"
    if not count.exists():
        count.write_text(run([MAKE_REPORT, option, size, report], folder)[0])
    return report, int(count.read_text())


def _timed_stats(report: Path, counted: str, expected: int) -> tuple[float, float]:
    """Seconds and peak megabytes for the default reports."""
    output = report.with_suffix(".json")
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:CORES]))
    command: Command = ["taskset", "-c", cores, WARPGLASS, "stats", report, "--format", "json", "--top", 100]
    measured = timed(command, output)
    if (found := json.loads(output.read_text())["overview"][0][counted]) != expected:
        raise BenchError(f"stats counted {found} {counted}, not {expected}")
    return measured


def _speed_round(millions: int, folder: Path) -> Round:
    launches = round(millions * 1e6 * LAUNCHES_FOR_AN_EVENT)
    report, events = _report(folder, "--launches", launches)
    floor = float(run([ZSTD_FLOOR, report], folder)[0])
    seconds, megabytes = _timed_stats(report, "kernels", launches)
    return {"stats": [seconds], "zstd": [floor], "events_in_billions": [events / 1e9], "memory": [megabytes]}


def _speed_figures(millions: int, rounds: Sequence[Round]) -> list[Figure]:
    label = f"`stats`, {millions} million events, {CORES} cores"
    for_an_event = ratio(rounds, "stats", "events_in_billions")
    return [
        Figure(f"{label}: time for an event", for_an_event, "{:.1f} ns", TARGET_NS_FOR_AN_EVENT),
        Figure(f"{label}: time / zstd alone on one core", ratio(rounds, "stats", "zstd")),
        Figure(f"{label}: memory", median(rounds, "memory"), MEGABYTES, TARGET_MB),
    ]


def _names_round(folder: Path) -> Round:
    report, _ = _report(folder, "--distinct-ranges", DISTINCT_NAMES)
    seconds, megabytes = _timed_stats(report, "ranges", DISTINCT_NAMES)
    return {"stats": [seconds], "memory": [megabytes]}


def _names_figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "`stats`, 10 million distinct range names"
    return [
        Figure(f"{label}: time", median(rounds, "stats"), SECONDS),
        Figure(f"{label}: memory", median(rounds, "memory"), MEGABYTES, TARGET_MB),
    ]


def _speed_row(millions: int, seconds: float) -> Row:
    measure, figures = partial(_speed_round, millions), partial(_speed_figures, millions)
    return Row(f"stats-{millions}m", measure, figures, seconds, most_rounds=15, needs_gpu=False)


ROWS = [
    _speed_row(10, seconds=10),
    Row("stats-names", _names_round, _names_figures, seconds=10, most_rounds=1, needs_gpu=False),
    _speed_row(100, seconds=50),
]
