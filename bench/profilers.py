"""The ways to run a GPU program: with no profiler, with bare CUPTI, and under `warpglass record`."""

import re
from dataclasses import dataclass
from pathlib import Path

from bench.row import BUILD, WARPGLASS, BenchError, Command, query_number


@dataclass(frozen=True)
class Profiler:
    """Runs the program as it is."""

    name: str

    def command(self, program: Command) -> Command:
        return program

    def verify(self, folder: Path, stderr: str) -> None:
        """Raises an error unless the profiler did its work: one that collects nothing would look fast."""


class BareCupti(Profiler):
    """Collects the records that Warpglass does, and throws them away."""

    def command(self, program: Command) -> Command:
        return ["env", f"CUDA_INJECTION64_PATH={BUILD / 'bench' / 'libcupti_floor.so'}", *program]

    def verify(self, folder: Path, stderr: str) -> None:
        if printed(stderr).get("floor_bytes", 0) == 0:
            raise BenchError(f"bare CUPTI collected nothing: {stderr[-1000:]}")


@dataclass(frozen=True)
class Warpglass(Profiler):
    options: tuple[str, ...] = ()
    fills: str | None = "kernels"  # a table that must have rows afterwards

    def report(self, folder: Path) -> Path:
        return folder / f"{self.name}.wgr"

    def command(self, program: Command) -> Command:
        return [WARPGLASS, "record", "-f", "-o", self.name, *self.options, "--", *program]

    def verify(self, folder: Path, stderr: str) -> None:
        if self.fills is None:
            return
        whole = f"select exists (select 1 from {self.fills}) and not exists (select 1 from notes where incomplete)"
        if not query_number(self.report(folder), whole):
            warnings = [line for line in stderr.splitlines() if "warning" in line]
            raise BenchError(f"{self.name}: the report has no {self.fills}, or has lost records: {warnings}")


UNPROFILED = Profiler("unprofiled")
BARE_CUPTI = BareCupti("bare_cupti")
RECORD = Warpglass("warpglass")


def printed(output: str) -> dict[str, float]:
    """The NAME=NUMBER words of a program's output."""
    return {name: float(number) for name, number in re.findall(r"\b(\w+)=(\d+\.?\d*)", output)}
