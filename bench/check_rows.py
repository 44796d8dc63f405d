"""Benchmarks of `warpglass check`: each tool against the unchecked program, which must give the same result."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.figures import Figure
from bench.intervals import Round, ratio
from bench.profilers import UNPROFILED, Profiler, printed
from bench.row import WARPGLASS, BenchError, Command, Row, run, shuffled
from bench.training_rows import TRAIN
from bench.workload_rows import STORM_LAUNCHES, WORKLOADS


@dataclass(frozen=True)
class Check(Profiler):
    options: tuple[str, ...]
    at_most: float
    level: str | None  # at which every kernel must have been checked

    def command(self, program: Command) -> Command:
        return [WARPGLASS, "check", *self.options, "--format", "json", "--log", "check.json", "--", *program]

    def verify(self, folder: Path, stderr: str) -> None:
        levels = {kernel["level"] for kernel in json.loads((folder / "check.json").read_text())["kernels"]}
        if not levels or "unchecked" in levels or (self.level and levels != {self.level}):
            raise BenchError(f"{self.name} did not check every kernel: {stderr[-1000:]}")


GUARDS = Check("guards alone", ("--guards-only",), 1.3, "guards")
TOOLS = [
    Check(f"`{tool}`", ("--tool", tool), at_most, "precise")
    for tool, at_most in {"memory": 2.0, "init": 4.0, "sync": 1.5, "race": 15.0}.items()
]
# Most of PyTorch's kernels come without PTX.
MIXED = Check("`memory`", ("--tool", "memory"), 2.0, None)


@dataclass(frozen=True)
class Workload:
    label: str
    program: Command
    checks: Sequence[Check] = (GUARDS, *TOOLS)
    has_targets: bool = True
    tolerance: float = 0

    def measure_round(self, folder: Path) -> Round:
        measured: Round = {}
        answers = {}
        for way in shuffled([UNPROFILED, *self.checks]):
            start = time.perf_counter()
            stdout, stderr = run(way.command(self.program), folder)
            measured[f"{way.name} process"] = [time.perf_counter() - start]
            measured[f"{way.name} loop"] = [printed(stdout)["loop_s"]]
            way.verify(folder, stderr)
            answers[way.name] = printed(stdout)["check"]
        if max(answers.values()) - min(answers.values()) > self.tolerance:
            raise BenchError(f"{self.label} gave different answers: {answers}")
        return measured

    def figures(self, rounds: Sequence[Round]) -> list[Figure]:
        return [
            Figure(
                f"`{self.label}`, {words}: {check.name} / unchecked",
                ratio(rounds, f"{check.name} {part}", f"{UNPROFILED.name} {part}"),
                at_most=check.at_most if self.has_targets else None,
            )
            for check in self.checks
            for part, words in (("process", "whole process"), ("loop", "its loop"))
        ]

    def row(self, name: str, seconds: float, needs_package: str | None = None) -> Row:
        return Row(f"check-{name}", self.measure_round, self.figures, seconds, needs_package=needs_package)


_STORM = Workload(f"storm {STORM_LAUNCHES}", [WORKLOADS, "storm", STORM_LAUNCHES], has_targets=False)
_TRAIN = Workload(
    "train.py 20 small", [sys.executable, TRAIN, 20, "small"], (GUARDS, MIXED), has_targets=False, tolerance=0.011
)
ROWS = [
    *(Workload(name, [WORKLOADS, name]).row(name, seconds=60) for name in ("bfs", "stream", "matmul")),
    _STORM.row("storm", seconds=60),
    _TRAIN.row("train", seconds=120, needs_package="torch"),
]
