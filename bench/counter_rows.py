"""What counters add to the wall time of a whole process, and what they cover for it."""

import functools
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.figures import SECONDS, Figure
from bench.intervals import Round, difference, median, ratio
from bench.profilers import RECORD, UNPROFILED, Profiler, Warpglass, printed
from bench.row import BenchError, Command, Row, query_number, run, shuffled
from bench.training_rows import TRAIN, in_turns
from bench.workload_rows import WORKLOADS, run_workload

GPU_METRICS = Warpglass("gpu_metrics", ("--gpu-metrics",), fills="gpu_metrics")
STREAM_LAUNCHES = 2000
STREAM_BYTES = STREAM_LAUNCHES * 12 * 2**26

# A measurement that lacks some of its passes does not count.
CLASSES = """
    with timed as (select class, sum(end_ns - start_ns) as time from kernels group by class)
    select time, 1.0 * (sum(time) over (order by time desc, class) - time) / sum(time) over () as share_above,
           (select count(*) from measurements m
            where m.class = timed.class and passes = (select max(passes) from measurements)) as measured
    from timed"""


@dataclass(frozen=True)
class Program:
    label: str
    command: Command
    short_command: Command  # with the same kernels


@dataclass(frozen=True)
class Target:
    set_name: str
    seconds: float
    least_launches: int  # of each class in the top 95% of GPU time
    prefix: int  # launches on which --every-launch is timed
    times_less: float | None = None
    report_kb: float | None = None

    @property
    def profiler(self) -> Warpglass:
        return Warpglass(self.set_name, (f"--counters={self.set_name}",), fills="kernel_metrics")


def _wall(profiler: Profiler, command: Command, folder: Path) -> tuple[float, float]:
    """The seconds that it took, and its check value."""
    start = time.perf_counter()
    stdout, stderr = run(profiler.command(command), folder)
    seconds = time.perf_counter() - start
    profiler.verify(folder, stderr)
    return seconds, printed(stdout)["check"]


def _seconds_a_launch(program: Program, target: Target, folder: Path) -> float:
    """From the end of the first measurement on, so that starting CUPTI is not scaled too. Timed once for a row."""
    options = (*target.profiler.options, "--launch-skip", "500", "--launch-count", str(target.prefix))
    prefix = Warpglass(f"every_{target.set_name}", options, fills="measurements")
    if not prefix.report(folder).exists():
        _wall(prefix, program.short_command, folder)
    sql = "select (max(end_ns) - min(end_ns)) / 1e9 / (count(*) - 1) from measurements"
    return query_number(prefix.report(folder), sql)


def _round(program: Program, targets: Sequence[Target], folder: Path) -> Round:
    # These come first, and so also bring the program's files into memory.
    seconds_a_launch = {target: _seconds_a_launch(program, target, folder) for target in targets}
    profilers = shuffled([UNPROFILED, *(target.profiler for target in targets)])
    runs = {each.name: _wall(each, program.command, folder) for each in profilers}
    if len({check for _, check in runs.values()}) != 1:
        raise BenchError(f"{program.label} changed its check value: {runs}")
    measured = {name: seconds for name, (seconds, _) in runs.items()}
    for target in targets:
        name, report = target.set_name, target.profiler.report(folder)
        short = f"select count(*) from ({CLASSES}) where share_above < 0.95 and measured < {target.least_launches}"
        launches = query_number(report, "select count(*) from kernels")
        measured |= {
            f"{name}_added": measured[name] - measured[UNPROFILED.name],
            f"{name}_every": launches * seconds_a_launch[target],
            f"{name}_short": query_number(report, short),
            f"{name}_missed": query_number(
                report, f"select 100.0 * sum(time * (measured = 0)) / sum(time) from ({CLASSES})"
            ),
            f"{name}_measurements": query_number(report, "select count(*) from measurements"),
            f"{name}_kb": report.stat().st_size / 1000,
        }
    return {name: [value] for name, value in measured.items()}


def _figures(program: Program, targets: Sequence[Target], rounds: Sequence[Round]) -> list[Figure]:
    figures = []
    for target in targets:
        name = target.set_name
        label = f"{program.label}, `--counters={name}`:"
        short = f"{label} classes in the top 95% with under {target.least_launches} measured"
        saving = ratio(rounds, f"{name}_added", f"{name}_every")
        figures += [
            Figure(f"{label} time added", difference(rounds, name, UNPROFILED.name), SECONDS, target.seconds),
            Figure(f"{label} launches measured", median(rounds, f"{name}_measurements"), "{:.0f}"),
            Figure(short, median(rounds, f"{name}_short"), "{:.0f}", None if name == "full" else 0),
            Figure(f"{label} GPU time not covered", median(rounds, f"{name}_missed"), "{:.1f}%", 5),
            Figure(f"{label} every launch, scaled from {target.prefix}", median(rounds, f"{name}_every"), "{:.0f} s"),
            Figure(f"{label} time added / that", saving, "{:.5f}x", target.times_less and 1 / target.times_less),
            Figure(f"{label} report", median(rounds, f"{name}_kb"), "{:.1f} kB", target.report_kb),
        ]
    return figures


def _row(name: str, program: Program, *targets: Target, seconds: float, needs_package: str | None = None) -> Row:
    measure = functools.partial(_round, program, targets)
    return Row(name, measure, functools.partial(_figures, program, targets), seconds, needs_package=needs_package)


def _size_round(folder: Path) -> Round:
    profiler = Warpglass("sol", ("--counters=sol",), fills="kernel_metrics")
    run(profiler.command([WORKLOADS, "matmul"]), folder)
    return {"kb": [profiler.report(folder).stat().st_size / 1000]}


def _size_figures(rounds: Sequence[Round]) -> list[Figure]:
    return [Figure("`matmul`, `--counters=sol`: report", median(rounds, "kb"), "{:.1f} kB", 50)]


def _stream_round(folder: Path) -> Round:
    measured = {
        each.name: [run_workload(each, folder, "stream", STREAM_LAUNCHES, check=2 * STREAM_LAUNCHES)[0]]
        for each in shuffled((RECORD, GPU_METRICS))
    }
    sampled = """select sum(dram_read_bytes + dram_write_bytes) from gpu_metrics
        where end_ns > (select min(start_ns) from kernels where name like 'saxpy%')
          and start_ns < (select max(end_ns) from kernels)"""
    return measured | {"miss": [100 * abs(query_number(GPU_METRICS.report(folder), sampled) / STREAM_BYTES - 1)]}


def _sampling_cost(label: str, rounds: Sequence[Round]) -> Figure:
    return Figure(f"{label}: `--gpu-metrics` / tracing", ratio(rounds, GPU_METRICS.name, RECORD.name), at_most=1.03)


def _stream_figures(rounds: Sequence[Round]) -> list[Figure]:
    miss = Figure("`stream`: sampled DRAM bytes, off the arithmetic by", median(rounds, "miss"), "{:.2f}%", 1)
    return [_sampling_cost("`stream`", rounds), miss]


BFS = Program("`bfs`", [WORKLOADS, "bfs"], [WORKLOADS, "bfs"])
TRAINING = Program("`train.py 200`", [sys.executable, TRAIN, 200], [sys.executable, TRAIN, 1])
ROWS = [
    Row("counters-size", _size_round, _size_figures, seconds=5, most_rounds=1),
    _row("counters-bfs", BFS, Target("basic", 1.5, 3, 40), Target("sol", 3, 1, 20, times_less=250), seconds=45),
    _row(
        "counters-train",
        TRAINING,
        Target("basic", 4, 3, 40),
        Target("sol", 10, 1, 20, times_less=1000, report_kb=1000),
        seconds=180,
        needs_package="torch",
    ),
    _row("counters-full", TRAINING, Target("full", 60, 1, 10), seconds=200, needs_package="torch"),
    Row("metrics-stream", _stream_round, _stream_figures, seconds=20),
    Row(
        "metrics-train",
        lambda folder: in_turns((RECORD, GPU_METRICS), "small", steps=6, turns=16, folder=folder),
        lambda rounds: [_sampling_cost("`train.py small`", rounds)],
        seconds=60,
        needs_package="torch",
    ),
]
