"""Opening the files of 4,096 simulated ranks on 1,024 hosts, with 256 descriptors: matching messages and clocks."""

import json
from collections.abc import Sequence
from pathlib import Path

from bench.figures import MEGABYTES, SECONDS, Figure
from bench.intervals import Round, median, ratio
from bench.row import WARPGLASS, BenchError, Row, run, shuffled, timed
from bench.stats_rows import MAKE_REPORT

STEPS = 256
RANKS = {"quarter": 1024, "all": 4096}
FEW_DESCRIPTORS = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"]


def _measure(name: str, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. The files are made in the first round."""
    ranks, files, output = RANKS[name], folder / name, folder / f"{name}.json"
    if not files.exists():
        files.mkdir()
        run([MAKE_REPORT, "--rank-files", ranks, "--steps", STEPS, files], folder)
    stats = ["stats", "--report", "efficiency,regions,messages", "--format", "json"]
    seconds, megabytes = timed([*FEW_DESCRIPTORS, WARPGLASS, *stats, files], output)
    answer = json.loads(output.read_text())
    found = answer["efficiency"][0]
    if (found["ranks"], found["messages"]) != (ranks, 2 * ranks * STEPS) or answer.get("warnings"):
        raise BenchError(f"stats gave a wrong answer for {ranks} files: {found}, {answer.get('warnings')}")
    return seconds, megabytes


def _round(folder: Path) -> Round:
    measured = {name: _measure(name, folder) for name in shuffled(RANKS)}
    for_a_rank = {name: [seconds / RANKS[name]] for name, (seconds, _) in measured.items()}
    return {**for_a_rank, "seconds": [measured["all"][0]], "memory": [measured["all"][1]]}


def _figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "`stats` on 4,096 ranks' files, 5 million events"
    return [
        Figure(f"{label}: time", median(rounds, "seconds"), SECONDS),
        Figure(f"{label}: time for a rank / that with a quarter", ratio(rounds, "all", "quarter"), at_most=1.3),
        Figure(f"{label}: memory", median(rounds, "memory"), MEGABYTES),
    ]


ROW = Row("stats-rank-files", _round, _figures, seconds=45, most_rounds=9, needs_gpu=False)
