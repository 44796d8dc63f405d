"""Benchmarks on examples/workloads/train.py."""

import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from bench.figures import Figure
from bench.intervals import Round, median, ratio
from bench.profilers import BARE_CUPTI, RECORD, UNPROFILED, Profiler, Warpglass
from bench.row import ROOT, Command, Row, query_number, run
from bench.turns import take_turns
from bench.workload_rows import STANDARD, tracing_figures

TRAIN = ROOT / "examples" / "workloads" / "train.py"

# train_in_turns.py knows these three by name.
KINETO = Profiler("kineto")
PROTON = Profiler("proton")
AFTER_WINDOW = Warpglass("after_window", ("--capture-api",))

BEFORE_WINDOW = Warpglass("before_window", ("--paused",), fills=None)
DUTY = Warpglass("duty", ("--duty",), fills="windows")
PEERS = {KINETO: "`torch.profiler`", PROTON: "Proton"}


def in_turns(profilers: Sequence[Profiler], size: str, steps: int, turns: int, folder: Path) -> Round:
    program: Command = [sys.executable, ROOT / "bench" / "train_in_turns.py", TRAIN, steps, size]
    return take_turns([(profiler, [*program, profiler.name]) for profiler in profilers], turns, folder)


def _peer_figures(label: str, rounds: Sequence[Round]) -> list[Figure]:
    return [
        Figure(f"{label}: {name} / unprofiled", ratio(rounds, peer.name, UNPROFILED.name))
        for peer, name in PEERS.items()
    ]


def _small_round(folder: Path) -> Round:
    return in_turns((*STANDARD, *PEERS, BEFORE_WINDOW, AFTER_WINDOW, DUTY), "small", steps=6, turns=16, folder=folder)


def _small_figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "`train.py small`"
    figures = tracing_figures(label, rounds) + _peer_figures(label, rounds)
    for peer, name in PEERS.items():
        figures.append(Figure(f"{label}: Warpglass / {name}", ratio(rounds, RECORD.name, peer.name), at_most=1))
    idle = {
        "before any window": ratio(rounds, BEFORE_WINDOW.name, UNPROFILED.name),
        "after a window": ratio(rounds, AFTER_WINDOW.name, UNPROFILED.name),
        # A window falls into the turns of only some rounds, and a median would leave those out.
        "`--duty` (mean)": ratio(rounds, DUTY.name, UNPROFILED.name, statistics.fmean),
    }
    return figures + [Figure(f"{label}: {when} / unprofiled", value, at_most=1.02) for when, value in idle.items()]


def _large_round(folder: Path) -> Round:
    return in_turns((*STANDARD, *PEERS), "large", steps=8, turns=2, folder=folder)


def _large_figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "`train.py large`"
    return [
        Figure(f"{label}: Warpglass / unprofiled", ratio(rounds, RECORD.name, UNPROFILED.name), at_most=1.02),
        Figure(f"{label}: bare CUPTI / unprofiled", ratio(rounds, BARE_CUPTI.name, UNPROFILED.name)),
        *_peer_figures(label, rounds),
    ]


def _size_round(folder: Path) -> Round:
    _, stderr = run(RECORD.command([sys.executable, TRAIN, 200]), folder)
    RECORD.verify(folder, stderr)
    size = RECORD.report(folder).stat().st_size
    launches = query_number(RECORD.report(folder), "select count(*) from kernels")
    return {"bytes": [size], "launches": [launches], "bytes_a_launch": [size / launches]}


def _size_figures(rounds: Sequence[Round]) -> list[Figure]:
    return [Figure("whole report of `train.py 200`", median(rounds, "bytes_a_launch"), "{:.2f} bytes a launch", 8)]


SMALL = Row("train-small", _small_round, _small_figures, seconds=300, needs_package="torch")
LARGE = Row("train-large", _large_round, _large_figures, seconds=70, most_rounds=5, needs_package="torch")
SIZE = Row("size", _size_round, _size_figures, seconds=10, most_rounds=1, needs_package="torch")
