"""Sets the savings that `advise` predicts against those measured without the profiler, as Markdown. Needs no GPU.

Usage: python3 -m examples.pairs.score [FOLDER]

FOLDER is one that record.py filled; by default, the recordings from an H100 beside this file.
"""

import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from examples.pairs.record import BUILD, COUNTER_PAIRS, TIMELINE_PAIRS

RECORDINGS = Path(__file__).resolve().parent / "h100"
WHAT_IFS = {"halve_long_branch": "long_branch=2x", "halve_short_branch": "short_branch=2x"}


@dataclass(frozen=True)
class Score:
    name: str  # of the pair, and of the finding that it plants
    slow_ms: float
    measured_ms: float
    predicted_ms: float
    rank: int | None
    remains: bool  # the fixed version has the finding too

    @property
    def error(self) -> float:
        return self.predicted_ms / self.measured_ms - 1


def advise(report: Path, *options: str) -> Any:
    command = [str(BUILD / "bin" / "warpglass"), "advise", str(report), "--format", "json", *options]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)


def measured(folder: Path, name: str) -> tuple[float, float]:
    """The median milliseconds of the slow loop, and how many the fix saves."""
    rounds = json.loads((folder / "timings.json").read_text())[name]
    slow, fixed = (1e3 * statistics.median(rounds[version]) for version in ("slow", "fixed"))
    return slow, slow - fixed


def score(folder: Path, name: str) -> Score:
    slow, fixed = (
        next((row for row in advise(folder / f"{name}-{version}.wgr")["findings"] if row["finding"] == name), None)
        for version in ("slow", "fixed")
    )
    predicted, rank = (slow["saving_ns"] / 1e6, slow["rank"]) if slow else (0, None)
    return Score(name, *measured(folder, name), predicted, rank, fixed is not None)


def is_recorded(folder: Path, name: str) -> bool:
    return (folder / f"{name}-slow.wgr").exists()


def scores(folder: Path) -> list[Score]:
    return [score(folder, name) for name in TIMELINE_PAIRS + COUNTER_PAIRS if is_recorded(folder, name)]


def what_if_ms(folder: Path, name: str) -> float:
    return float(advise(folder / "two_streams.wgr", "--what-if", WHAT_IFS[name])["what_if"][0]["saving_ns"]) / 1e6


def tables(folder: Path) -> str:
    every = scores(folder)
    lines = [
        "| pair | slow loop, ms | measured saving, ms | predicted, ms | error | rank | gone after the fix |",
        "|---|--:|--:|--:|--:|--:|---|",
    ]
    lines += [
        f"| `{each.name}` | {each.slow_ms:.1f} | {each.measured_ms:.1f} | {each.predicted_ms:.1f} | {each.error:+.0%} "
        f"| {each.rank or 'not found'} | {'no' if each.remains else 'yes'} |"
        for each in every
    ]
    lines += [
        "",
        f"The planted fault ranks first in {sum(each.rank == 1 for each in every)} of {len(every)}, "
        f"and the median error is {statistics.median(abs(each.error) for each in every):.1%}.",
        "",
        "| `--what-if` | loop, ms | measured saving, ms | predicted, ms |",
        "|---|--:|--:|--:|",
    ]
    for name, question in WHAT_IFS.items():
        slow, saved = measured(folder, name)
        lines.append(f"| `{question}` | {slow:.1f} | {saved:.1f} | {what_if_ms(folder, name):.1f} |")
    return "\n".join(lines)


if __name__ == "__main__":
    if len(sys.argv) > 2 or any(word.startswith("-") for word in sys.argv[1:]):
        sys.exit(__doc__)
    print(tables(Path(sys.argv[1]) if len(sys.argv) > 1 else RECORDINGS))
