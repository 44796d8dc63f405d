"""`query` joining kernels to their calls, beside plain SQLite."""

import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from bench.figures import MEGABYTES, RATIO, SECONDS, Figure
from bench.intervals import Round, median, ratio
from bench.row import BUILD, WARPGLASS, BenchError, Command, Row, run, shuffled, started

LAUNCHES = 10_000_000
FEWER_LAUNCHES = LAUNCHES // 10
JOIN = (
    "SELECT count(*), sum(k.start_ns - a.start_ns) FROM kernels k "
    "JOIN api_calls a ON a.process = k.process AND a.correlation = k.correlation"
)
NEARLY_LINEAR = 1.2


def _report(folder: Path, launches: int) -> Path:
    path = folder / f"{launches}.wgr"
    if not path.exists():
        run([BUILD / "bench" / "make_report", "--launches", launches, path], folder)
    return path


def _measure(command: Command, folder: Path) -> tuple[float, float, str]:
    """Seconds, peak resident megabytes, and the last line printed."""
    start = time.perf_counter()
    with started(command, folder, stdout=subprocess.PIPE) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise BenchError(f"{command[0]} ended with wait status {status}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output.splitlines()[-1]


def _round(folder: Path) -> Round:
    commands: dict[str, Command] = {
        "query": [WARPGLASS, "query", _report(folder, LAUNCHES), JOIN, "--format", "csv"],
        "fewer": [WARPGLASS, "query", _report(folder, FEWER_LAUNCHES), JOIN, "--format", "csv"],
        "sqlite": [BUILD / "bench" / "plain_sqlite", _report(folder, LAUNCHES), JOIN],
    }
    measured: Round = {}
    answers = {}
    for name in shuffled(commands):
        seconds, megabytes, answers[name] = _measure(commands[name], folder)
        measured |= {name: [seconds], f"{name}_mb": [megabytes]}
    if answers["query"] != answers["sqlite"] or not answers["query"].startswith(f"{LAUNCHES},"):
        raise BenchError(f"the join gave wrong answers: {answers}")
    measured["if_linear"] = [measured["fewer"][0] * LAUNCHES / FEWER_LAUNCHES]
    return measured


def _figures(rounds: Sequence[Round]) -> list[Figure]:
    return [
        Figure(f"`query` joining {LAUNCHES:,} kernels to their calls", median(rounds, "query"), SECONDS),
        Figure("against loading, indexing and joining in plain SQLite", ratio(rounds, "query", "sqlite"), RATIO, 1),
        Figure(
            f"its time for each kernel, against that with {FEWER_LAUNCHES:,}",
            ratio(rounds, "query", "if_linear"),
            RATIO,
            NEARLY_LINEAR,
        ),
        Figure("its peak memory", median(rounds, "query_mb"), MEGABYTES, 500),
        Figure("plain SQLite's peak memory", median(rounds, "sqlite_mb"), MEGABYTES),
    ]


JOIN_ROW = Row("query", _round, _figures, seconds=150, most_rounds=5, needs_gpu=False)
