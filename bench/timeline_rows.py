"""The viewer's timeline on synthetic reports, in a real Chromium that shares two cores with the server."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from bench.figures import MEGABYTES, SECONDS, Figure
from bench.intervals import Round, median, ratio
from bench.row import ROOT, BenchError, Row, run, shuffled
from bench.stats_rows import CORES, LAUNCHES_FOR_AN_EVENT, MAKE_REPORT

DRIVER = ROOT / "viewer" / "bench" / "timeline.js"
MILLISECONDS = "{:.1f} ms"

# Millions of events, and processes.
REPORTS = {"large": (100, 1), "small": (10, 1), "ranks": (10, 4096)}


def _cold_report(folder: Path, name: str) -> Path:
    """Makes the report in the first round, and takes it out of the page cache in each."""
    report = folder / f"{name}.wgr"
    millions, processes = REPORTS[name]
    if not report.exists():
        launches = round(millions * 1e6 * LAUNCHES_FOR_AN_EVENT)
        run([MAKE_REPORT, "--launches", launches, "--processes", processes, report], folder)
    with report.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return report


def _round(folder: Path) -> Round:
    reports = {name: _cold_report(folder, name) for name in shuffled(REPORTS)}
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:CORES]))
    found = json.loads(run(["taskset", "-c", cores, "node", DRIVER, *reports.values()], folder)[0])
    measured: Round = {}
    for name, report in reports.items():
        figures = found[str(report)]
        if figures["events"] < REPORTS[name][0] * 0.99e6:  # waits are shown as their calls
            raise BenchError(f"the timeline of {report.name} has only {figures['events']} events")
        measured |= {f"{name} {figure}": [value] for figure, value in figures.items()}
    return measured


def _figures(rounds: Sequence[Round]) -> list[Figure]:
    figures = []
    for name, label in {"large": "100 million events", "ranks": "10 million events on 4,096 ranks"}.items():
        for figure, words, template, target in [
            ("first", "first picture", SECONDS, 3),
            ("whole", "picture of the whole run", SECONDS, None),
            ("whole_cpu", "the server's CPU time until then", SECONDS, None),
            ("answered", "pan or zoom answered, 95th percentile", MILLISECONDS, 50),
            ("answered_cpu", "the server's CPU time for one, mean", MILLISECONDS, None),
            ("drawn", "answered and drawn, 95th percentile", MILLISECONDS, None),
            ("server", "the server's memory", MEGABYTES, 1000),
            ("tab", "the tab's memory", MEGABYTES, 300),
            ("tab_resident", "that with Chromium's shared code", MEGABYTES, None),
        ]:
            estimate = median(rounds, f"{name} {figure}")
            figures.append(
                Figure(f"timeline, {label}: {words}", estimate, template, target if name == "large" else None)
            )
    scaling = ratio(rounds, "large answered", "small answered")
    return [*figures, Figure("timeline: pan or zoom at 100 million events / at 10 million", scaling, at_most=2)]


ROW = Row("timeline", _round, _figures, seconds=260, most_rounds=5, needs_gpu=False)
