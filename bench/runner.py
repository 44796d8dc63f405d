"""Runs rows within a time budget, and saves their samples after every round."""

import ctypes
import functools
import importlib.util
import json
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from bench.intervals import FEWEST_ROUNDS, Round
from bench.row import BenchError, Row, progress

Samples = dict[str, list[Round]]  # by the row's name


@functools.cache
def has_gpu() -> bool:
    """Also keeps the driver started, which spares every later process the wait for it."""
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def why_skipped(row: Row) -> str | None:
    if row.needs_gpu and not has_gpu():
        return "needs an NVIDIA GPU"
    if row.needs_package and importlib.util.find_spec(row.needs_package) is None:
        return f"needs the Python package {row.needs_package}"
    if row.needs_built and not row.needs_built.exists():
        return f"needs {row.needs_built.name}, which this build lacks"
    return None


class Runner:
    def __init__(self, output: Path, rounds: int | None) -> None:
        self.samples: Samples = {}
        self.failures: dict[str, str] = {}
        self._output = output
        self._rounds = rounds

    def run(self, rows: Sequence[Row], budget_s: float) -> None:
        """Shares out the time by the rows' `seconds`. What one row leaves over goes to those after it."""
        deadline = time.monotonic() + budget_s
        for index, row in enumerate(rows):
            share = row.seconds / sum(later.seconds for later in rows[index:])
            now = time.monotonic()
            try:
                self._run_row(row, now + share * (deadline - now), deadline)
            except (BenchError, OSError, subprocess.TimeoutExpired) as error:
                self.failures[row.name] = str(error)
                progress(f"{row.name} failed: {error}")

    def _run_row(self, row: Row, own_deadline: float, deadline: float) -> None:
        """Goes past its own deadline only to get enough rounds for an interval."""
        last_round_s = 0.0
        with tempfile.TemporaryDirectory(prefix="warpglass-bench-") as folder:
            for done in range(self._rounds or row.most_rounds):
                start = time.monotonic()
                if start + last_round_s > (deadline if self._rounds or done < FEWEST_ROUNDS else own_deadline):
                    return
                measured = row.measure_round(Path(folder))
                self.samples.setdefault(row.name, []).append(measured)
                self._save()
                last_round_s = time.monotonic() - start
                progress(f"{row.name}: round {done + 1} took {last_round_s:.1f} s")

    def _save(self) -> None:
        partial = self._output.with_name(f"{self._output.name}.partial")
        partial.write_text(json.dumps(self.samples))
        partial.replace(self._output)
