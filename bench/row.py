"""What every benchmark is made of."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from bench.figures import Figure
from bench.intervals import Round

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", ROOT / "build")).resolve()
WARPGLASS = BUILD / "bin" / "warpglass"
TIMEOUT_S = 90

Command = Sequence[str | int | Path]
T = TypeVar("T")


class BenchError(Exception):
    """A run failed or gave a wrong answer, so its time means nothing."""


@dataclass(frozen=True)
class Row:
    name: str
    measure_round: Callable[[Path], Round]  # given a scratch folder, which lasts for all of the row's rounds
    figures: Callable[[Sequence[Round]], list[Figure]]
    seconds: float  # its part of the time budget, by default
    most_rounds: int = 1000
    needs_gpu: bool = True
    needs_package: str | None = None
    needs_built: Path | None = None  # a program that is left out of some builds


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def shuffled(items: Iterable[T]) -> list[T]:
    order = list(items)
    random.shuffle(order)
    return order


@contextlib.contextmanager
def started(command: Command, folder: Path, **streams: Any) -> Iterator["subprocess.Popen[str]"]:
    """Starts a command in a process group of its own, and kills the group if the command outlives the block."""
    words = list(map(str, command))
    with subprocess.Popen(words, cwd=folder, text=True, start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def run(command: Command, folder: Path) -> tuple[str, str]:
    """Runs a command that must succeed, and returns its standard output and error."""
    with started(command, folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        stdout, stderr = process.communicate(timeout=TIMEOUT_S)
    if process.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} ended with status {process.returncode}: {stderr[-1000:]}")
    return stdout, stderr


def timed(command: Command, output: Path) -> tuple[float, float]:
    """Runs a command that must succeed into the file `output`, and returns its seconds and peak megabytes."""
    start = time.perf_counter()
    with output.open("w") as stdout, started(command, output.parent, stdout=stdout, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        raise BenchError(f"{' '.join(map(str, command))} ended with wait status {status}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def query_number(report: Path, sql: str) -> float:
    stdout, _ = run([WARPGLASS, "query", report, sql, "--format", "json"], report.parent)
    (value,) = json.loads(stdout)[0].values()
    return float(value)
