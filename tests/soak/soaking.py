"""What the soak tests share: a GPU, real or toy, and a watch on memory."""

import contextlib
import re
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from standin.replay import LIBRARIES, needs_standin, standin_environment
from support.cuda import scenario
from support.process import Argument, Environment, Process
from support.warpglass import Warpglass

REAL = pytest.param("real", marks=[pytest.mark.gpu, pytest.mark.exclusive])
TOY = pytest.param("toy", marks=needs_standin)


@dataclass(frozen=True)
class Gpu:
    kind: str
    warpglass: Warpglass

    def program(self, steps: str) -> list[Argument]:
        return scenario(steps) if self.kind == "real" else [LIBRARIES / "toy_threads", *steps.split()]

    def environment(self) -> Environment:
        return {} if self.kind == "real" else standin_environment(self.warpglass)


def status_of(pid: int) -> str:
    """Empty once the process has ended."""
    with contextlib.suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        return "" if re.search(r"State:\s+[ZX]", status) else status
    return ""


def processes_under(leader: Process) -> list[int]:
    """Those that live in its group, apart from itself, by age."""
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            state, _, group, *later = file.read_text().rpartition(")")[2].split()
            if int(group) == leader.pid != int(file.parent.name) and state not in "ZX":
                found.append((int(later[16]), int(file.parent.name)))
    return [pid for _, pid in sorted(found)]


@dataclass
class Memory:
    """Resident megabytes of one process, at even intervals.

    Spools are left out where /proc tells them apart: their size is fixed, and they fill whenever `record` falls behind.
    """

    samples: list[float] = field(default_factory=list)

    def sample(self, pid: int) -> None:
        kib = dict(re.findall(r"(VmRSS|RssShmem):\s*(\d+)", status_of(pid)))
        if "VmRSS" in kib:
            self.samples.append((int(kib["VmRSS"]) - int(kib.get("RssShmem", 0))) * 1024 / 1e6)

    def growth(self) -> float:
        """From the second quarter of its life, when it has warmed up, to the last."""
        quarter = len(self.samples) // 4
        assert quarter >= 3, "the run was too short to judge its memory"
        return statistics.median(self.samples[-quarter:]) - statistics.median(self.samples[quarter : 2 * quarter])


def watch_memory(record: Process, timeout_s: float) -> tuple[Memory, list[Memory]]:
    """Of `record` and of each process under it, until those have ended."""
    own, others = Memory(), dict[int, Memory]()
    deadline = time.monotonic() + timeout_s
    while record.is_running() and time.monotonic() < deadline:
        if pids := processes_under(record):
            own.sample(record.pid)
        for pid in pids:
            others.setdefault(pid, Memory()).sample(pid)
        time.sleep(0.2)
    return own, list(others.values())
