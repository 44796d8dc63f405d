"""Importing PyTorch's traces: speed beside Python's `json.load`, memory, and size beside gzip."""

import gzip
import json
import os
import resource
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.figures import MEGABYTES, SECONDS, Figure
from bench.intervals import Estimate, Round, median, ratio
from bench.kineto_trace import write_trace
from bench.row import ROOT, WARPGLASS, BenchError, Command, Row, run, timed

SAMPLES = Path(os.environ.get("WARPGLASS_SAMPLE_TRACES", ROOT.parent / "shared" / "traces")) / "kineto"

LARGE_BYTES = 2_000_000_000
TARGET_OF_JSON_LOAD = 0.1
TARGET_MB = 500
TARGET_FOR_TEN_TIMES = 12  # linear, with room for noise
TARGET_OF_GZIP = 0.5
SMALLEST_SAMPLE_BYTES = 1_000_000

# Timed inside, and left without freeing, so that only the parsing counts.
JSON_LOAD = """import json, os, sys, time
start, cpu_start = time.perf_counter(), time.process_time()
trace = json.load(open(sys.argv[1]))
print(time.perf_counter() - start, time.process_time() - cpu_start, flush=True)
os._exit(0)"""


def _trace(folder: Path, size: int) -> tuple[Path, int]:
    """Makes the trace in the first round. Returns it, and how many kernels it holds."""
    trace, count = folder / f"{size}.json", folder / f"{size}.kernels"
    if not count.exists():
        count.write_text(str(write_trace(trace, size)))
    return trace, int(count.read_text())


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _timed_stats(name: str, trace: Path, kernels: int, *options: str) -> Round:
    output = trace.with_suffix(".out")
    command: Command = [WARPGLASS, "stats", trace, "--format", "json", *options]
    cpu_before = _cpu_seconds_of_children()
    seconds, megabytes = timed(command, output)
    if (found := sum(row["count"] for row in json.loads(output.read_text())["kernels"])) != kernels:
        raise BenchError(f"stats counted {found} kernels, not {kernels}")
    return {name: [seconds], f"{name}_cpu": [_cpu_seconds_of_children() - cpu_before], f"{name}_memory": [megabytes]}


def _speed_round(folder: Path) -> Round:
    measured: Round = {}
    for size, suffix in ((LARGE_BYTES // 10, "_tenth"), (LARGE_BYTES, "")):
        trace, kernels = _trace(folder, size)
        for name, options in (("kernels", ["--report", "kernels"]), ("all", [])):
            measured |= _timed_stats(name + suffix, trace, kernels, *options)
    output = folder / "json_load.out"
    _, megabytes = timed([sys.executable, "-c", JSON_LOAD, trace], output)
    seconds, cpu_seconds = map(float, output.read_text().split())
    return measured | {"json_load": [seconds], "json_load_cpu": [cpu_seconds], "json_load_memory": [megabytes]}


def _speed_figures(rounds: Sequence[Round]) -> list[Figure]:
    figures = [
        Figure("2 GB Kineto trace, `json.load`: CPU time", median(rounds, "json_load_cpu"), SECONDS),
        Figure("2 GB Kineto trace, `json.load`: memory", median(rounds, "json_load_memory"), MEGABYTES),
    ]
    for name, what, target in (("kernels", "kernel summary", TARGET_OF_JSON_LOAD), ("all", "all of `stats`", None)):
        label = f"2 GB Kineto trace, {what}"
        growth = ratio(rounds, f"{name}_cpu", f"{name}_tenth_cpu")
        figures += [
            Figure(f"{label}: time", median(rounds, name), SECONDS),
            Figure(f"{label}: time / `json.load`", ratio(rounds, name, "json_load"), at_most=target),
            Figure(f"{label}: CPU time", median(rounds, f"{name}_cpu"), SECONDS),
            Figure(f"{label}: CPU time / `json.load`", ratio(rounds, f"{name}_cpu", "json_load_cpu")),
            Figure(f"{label}: CPU time / that for a tenth of the events", growth, at_most=TARGET_FOR_TEN_TIMES),
            Figure(f"{label}: memory", median(rounds, f"{name}_memory"), MEGABYTES, TARGET_MB),
        ]
    return figures


def _size_round(folder: Path) -> Round:
    measured: Round = {}
    for sample in sorted(SAMPLES.glob("*.json.gz")):
        if len(gzip.decompress(sample.read_bytes())) > SMALLEST_SAMPLE_BYTES:
            report = folder / f"{sample.name}.wgr"
            run([WARPGLASS, "export", sample, "--to", "wgr", "-o", report], folder)
            measured[sample.name] = [report.stat().st_size / sample.stat().st_size]
    return measured


def _size_figures(rounds: Sequence[Round]) -> list[Figure]:
    def exact(estimate: Estimate | None) -> Estimate | None:
        return estimate and replace(estimate, exact=True)

    if not rounds or not rounds[0]:
        return [Figure("Kineto samples as `.wgr` / their gzip (set WARPGLASS_SAMPLE_TRACES)", None)]
    return [
        Figure(f"`{name}` as `.wgr` / its gzip", exact(median(rounds, name)), at_most=TARGET_OF_GZIP)
        for name in rounds[0]
    ]


ROWS = [
    Row("import-size", _size_round, _size_figures, seconds=5, most_rounds=1, needs_gpu=False),
    Row("import-2gb", _speed_round, _speed_figures, seconds=150, most_rounds=5, needs_gpu=False),
]
