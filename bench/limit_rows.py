"""The largest run that is promised: a billion events of 10,000 processes, in a synthetic report of a few GB."""

import json
from collections.abc import Sequence
from pathlib import Path

from bench.figures import MEGABYTES, Figure
from bench.intervals import Round, median
from bench.row import WARPGLASS, BenchError, Command, Row, progress, timed
from bench.stats_rows import MAKE_REPORT, TARGET_MB

LAUNCHES = 475_000_000  # with their calls, ranges and copies, just over a billion events
PROCESSES = 10_000

# The arguments of each, and the table and column in which it counts the launches.
COMMANDS: dict[str, tuple[Command, str, str]] = {
    "stats": (["--top", 100], "overview", "kernels"),
    "query": (["SELECT count(*) AS kernels, sum(end_ns - start_ns) FROM kernels"], "", "kernels"),
    "advise": (["--top", 100], "overview", "operations"),
}


def _round(folder: Path) -> Round:
    report, output = folder / "run.wgr", folder / "output"
    timed([MAKE_REPORT, "--launches", LAUNCHES, "--copies", PROCESSES, report], output)
    if (events := int(output.read_text())) < 1e9:
        raise BenchError(f"the report has only {events} events")
    measured = {"size": [report.stat().st_size / 1e6]}
    for command, (arguments, table, column) in COMMANDS.items():
        seconds, megabytes = timed([WARPGLASS, command, report, *arguments, "--format", "json"], output)
        progress(f"{command}: {seconds:.1f} s, {megabytes:.0f} MB")
        answer = json.loads(output.read_text())
        found = (answer[table] if table else answer)[0][column]
        # `advise` tells of the process that sets the pace. It counts copies too, and leaves the warm-up out.
        expected = LAUNCHES // PROCESSES if command == "advise" else LAUNCHES
        if abs(found - expected) > (0.02 * expected if command == "advise" else 0):
            raise BenchError(f"{command} counted {found} of {expected} launches")
        measured |= {f"{command}_seconds": [seconds], f"{command}_memory": [megabytes]}
    return measured


def _figures(rounds: Sequence[Round]) -> list[Figure]:
    run = f"a billion events of {PROCESSES:,} processes"
    figures = [Figure(f"{run}: the report", median(rounds, "size"), MEGABYTES)]
    for command in COMMANDS:
        figures.append(Figure(f"`{command}`, {run}: time", median(rounds, f"{command}_seconds"), "{:.1f} s"))
        figures.append(Figure(f"`{command}`, {run}: memory", median(rounds, f"{command}_memory"), MEGABYTES, TARGET_MB))
    return figures


ROW = Row("billion", _round, _figures, seconds=600, most_rounds=1, needs_gpu=False)
