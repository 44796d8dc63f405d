"""`warpglass advise` on synthetic reports, beside `stats`."""

import json
from collections.abc import Sequence
from pathlib import Path

from bench.figures import MEGABYTES, SECONDS, Figure
from bench.intervals import Round, median, ratio
from bench.row import WARPGLASS, BenchError, Row, run, shuffled, timed
from bench.stats_rows import MAKE_REPORT, TARGET_MB

LAUNCHES = 10_000_000
LONGER = 3  # times as many


def _timed(command: str, launches: int, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. The report is made in the first round."""
    report, output = folder / f"{launches}.wgr", folder / f"{command}.json"
    if not report.exists():
        run([MAKE_REPORT, "--launches", launches, report], folder)
    measured = timed([WARPGLASS, command, report, "--format", "json", "--top", 100], output)
    overview = json.loads(output.read_text())["overview"][0]
    if (found := overview["operations" if command == "advise" else "kernels"]) < 0.99 * launches:
        raise BenchError(f"{command} covered {found} operations of {launches} launches")
    return measured


def _round(folder: Path) -> Round:
    variants = {"stats": ("stats", LAUNCHES), "advise": ("advise", LAUNCHES), "longer": ("advise", LONGER * LAUNCHES)}
    measured = {name: _timed(*variants[name], folder) for name in shuffled(variants)}
    return {
        "stats": [measured["stats"][0]],
        "advise": [measured["advise"][0]],
        "longer": [measured["longer"][0] / LONGER],
        "memory": [measured["longer"][1]],
    }


def _figures(rounds: Sequence[Round]) -> list[Figure]:
    label, longer = "`advise`, 10 million launches", f"`advise`, {10 * LONGER} million launches"
    return [
        Figure(f"{label}: time", median(rounds, "advise"), SECONDS),
        Figure(f"{label}: time / `stats`", ratio(rounds, "advise", "stats"), at_most=5),
        Figure(f"{longer}: time for a launch / that with 10 million", ratio(rounds, "longer", "advise"), at_most=1.2),
        Figure(f"{longer}: memory", median(rounds, "memory"), MEGABYTES, TARGET_MB),
    ]


ROW = Row("advise", _round, _figures, seconds=90, most_rounds=9, needs_gpu=False)
