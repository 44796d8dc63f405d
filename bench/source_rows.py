"""Benchmarks of `--source`. Only one process at a time can sample a GPU, so no two samplers are ever alive at once."""

from collections.abc import Sequence
from pathlib import Path

from bench.figures import Figure
from bench.intervals import Round, median, ratio
from bench.profilers import RECORD, Profiler, Warpglass
from bench.row import Row, shuffled
from bench.training_rows import in_turns
from bench.workload_rows import run_workload

SAMPLING = Warpglass("pc_sampling", ("--source", "--budget", "0"), fills="instruction_stalls")
SOURCE = Warpglass("source", ("--source",), fills="counted_launches")
PROTON_SAMPLING = Profiler("proton_pc")  # train_in_turns.py knows it by name

MATMUL_LAUNCHES = 100


def _matmul_round(folder: Path) -> Round:
    measured = {
        each.name: [run_workload(each, folder, "matmul", MATMUL_LAUNCHES, check=2048)[0]]
        for each in shuffled((RECORD, SAMPLING, SOURCE))
    }
    return measured | {"report_kb": [SOURCE.report(folder).stat().st_size / 1000]}


def _matmul_figures(rounds: Sequence[Round]) -> list[Figure]:
    label = f"`matmul {MATMUL_LAUNCHES}`"
    return [
        Figure(f"{label}: PC sampling / tracing", ratio(rounds, SAMPLING.name, RECORD.name), at_most=1.05),
        Figure(f"{label}: with instruction counts too / tracing", ratio(rounds, SOURCE.name, RECORD.name)),
        Figure(f"{label}: report with source", median(rounds, "report_kb"), "{:.1f} kB", 200),
    ]


def _train_round(folder: Path) -> Round:
    return in_turns((RECORD, SAMPLING), "small", steps=6, turns=16, folder=folder)


def _train_figures(rounds: Sequence[Round]) -> list[Figure]:
    return [Figure("`train.py small`: PC sampling / tracing", ratio(rounds, SAMPLING.name, RECORD.name), at_most=1.05)]


def _proton_round(folder: Path) -> Round:
    return in_turns((RECORD, PROTON_SAMPLING), "small", steps=1, turns=2, folder=folder)


def _proton_figures(rounds: Sequence[Round]) -> list[Figure]:
    slowdown = ratio(rounds, PROTON_SAMPLING.name, RECORD.name)
    return [Figure("`train.py small`: Proton's PC sampling / Warpglass's tracing", slowdown)]


MATMUL = Row("source-matmul", _matmul_round, _matmul_figures, seconds=45)
TRAIN = Row("source-train", _train_round, _train_figures, seconds=120, needs_package="torch")
PROTON = Row("source-proton", _proton_round, _proton_figures, seconds=40, most_rounds=3, needs_package="triton")
ROWS = [MATMUL, TRAIN, PROTON]
