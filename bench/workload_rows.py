"""Benchmarks on examples/workloads/workloads.cu. Each timing is of a fresh process that has the machine to itself."""

import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from bench.figures import MEGABYTES, SECONDS, Figure
from bench.intervals import Round, difference, median, ratio
from bench.profilers import BARE_CUPTI, RECORD, UNPROFILED, Profiler, Warpglass, printed
from bench.row import BUILD, TIMEOUT_S, BenchError, Command, Row, query_number, run, shuffled, started

WORKLOADS = BUILD / "examples" / "workloads"
WHOLE_GRAPHS = Warpglass("whole_graphs", ("--graphs", "whole"), fills="graph_launches")
STANDARD = (UNPROFILED, BARE_CUPTI, RECORD)

STORM_LAUNCHES = 150_000
GRAPH_LAUNCHES = 2000
KERNELS_IN_GRAPH = 100
RUN_LENGTHS = {"short": 250_000, "long": 1_250_000}
FLAT_MB = 8  # growth between those lengths that still counts as flat


def run_workload(profiler: Profiler, folder: Path, name: str, size: int, check: int) -> tuple[float, float]:
    """Returns the seconds inside and outside the workload's loop."""
    start = time.perf_counter()
    stdout, stderr = run(profiler.command([WORKLOADS, name, size]), folder)
    wall = time.perf_counter() - start
    profiler.verify(folder, stderr)
    if printed(stdout).get("check") != check:
        raise BenchError(f"{name} under {profiler.name} printed {stdout!r}, not check={check}")
    loop = printed(stdout)["loop_s"]
    return loop, wall - loop


def _loop_times(profilers: Sequence[Profiler], folder: Path, name: str, size: int, kernels: int) -> Round:
    times = {each.name: [run_workload(each, folder, name, size, kernels)[0]] for each in shuffled(profilers)}
    recorded = query_number(RECORD.report(folder), "select count(*) from kernels")
    if recorded != kernels:
        raise BenchError(f"{name} launched {kernels} kernels, but {recorded:.0f} were recorded")
    return times


def tracing_figures(label: str, rounds: Sequence[Round]) -> list[Figure]:
    return [
        Figure(f"{label}: Warpglass / bare CUPTI", ratio(rounds, RECORD.name, BARE_CUPTI.name), at_most=1.02),
        Figure(f"{label}: Warpglass / unprofiled", ratio(rounds, RECORD.name, UNPROFILED.name)),
        Figure(f"{label}: bare CUPTI / unprofiled", ratio(rounds, BARE_CUPTI.name, UNPROFILED.name)),
    ]


def _storm_round(folder: Path) -> Round:
    return _loop_times(STANDARD, folder, "storm", STORM_LAUNCHES, STORM_LAUNCHES)


def _graph_round(folder: Path) -> Round:
    return _loop_times((*STANDARD, WHOLE_GRAPHS), folder, "graph", GRAPH_LAUNCHES, GRAPH_LAUNCHES * KERNELS_IN_GRAPH)


def _graph_figures(rounds: Sequence[Round]) -> list[Figure]:
    whole = ratio(rounds, WHOLE_GRAPHS.name, UNPROFILED.name)
    return [*tracing_figures("`graph`", rounds), Figure("`graph`: `--graphs whole` / unprofiled", whole, at_most=1.03)]


def _start_round(folder: Path) -> Round:
    return {each.name: [run_workload(each, folder, "matmul", 3, check=2048)[1]] for each in shuffled(STANDARD)}


def _start_figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "`matmul`: start and exit time added by"
    return [
        Figure(f"{label} Warpglass, with its summary", difference(rounds, RECORD.name, UNPROFILED.name), SECONDS, 0.2),
        Figure(f"{label} bare CUPTI", difference(rounds, BARE_CUPTI.name, UNPROFILED.name), SECONDS),
    ]


def _peak_memory_mb(profiler: Profiler, program: Command, folder: Path) -> float:
    """Peak resident memory of the first process alone. Its rusage would count its children's, and ours."""
    peak_kib = 0
    deadline = time.monotonic() + TIMEOUT_S
    log = folder / "stderr"
    command = profiler.command(program)
    with log.open("w") as stderr, started(command, folder, stdout=subprocess.DEVNULL, stderr=stderr) as process:
        while process.poll() is None and time.monotonic() < deadline:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak_kib = int(found[1])
            time.sleep(0.002)
    if process.returncode != 0:
        raise BenchError(f"{profiler.name} ended with status {process.returncode}: {log.read_text()[-1000:]}")
    if peak_kib == 0:
        raise BenchError("this system's /proc has no VmHWM")
    profiler.verify(folder, log.read_text())
    return peak_kib * 1024 / 1e6


def _memory_round(folder: Path) -> Round:
    measured: Round = {}
    for length, launches in RUN_LENGTHS.items():
        program: Command = [WORKLOADS, "storm", launches]
        floor = _peak_memory_mb(BARE_CUPTI, program, folder)
        recorder = _peak_memory_mb(RECORD, program, folder)
        traced = query_number(RECORD.report(folder), "select max(max_rss_bytes) / 1e6 from processes")
        measured[f"collector_{length}"] = [traced - floor]
        measured[f"record_{length}"] = [recorder]
    measured["growth"] = [measured["collector_long"][0] - measured["collector_short"][0]]
    return measured


def _memory_figures(rounds: Sequence[Round]) -> list[Figure]:
    def at_each_length(label: str, key: str, at_most: float | None) -> list[Figure]:
        return [
            Figure(f"{label}, `storm {launches}`", median(rounds, f"{key}_{length}"), MEGABYTES, at_most)
            for length, launches in RUN_LENGTHS.items()
        ]

    return [
        *at_each_length("collector memory beyond CUPTI's own", "collector", 64),
        Figure("its growth from the first to the second", median(rounds, "growth"), MEGABYTES, FLAT_MB),
        *at_each_length("memory of `record` itself", "record", None),
    ]


STORM = Row("storm", _storm_round, lambda rounds: tracing_figures("`storm`", rounds), seconds=75)
GRAPH = Row("graph", _graph_round, _graph_figures, seconds=30)
START = Row("start", _start_round, _start_figures, seconds=15)
MEMORY = Row("memory", _memory_round, _memory_figures, seconds=20, most_rounds=1)
