"""The CUDA test programs, and what must be true of any report of GPU work."""

import os
import re
import sys
from pathlib import Path

from support.paths import ROOT, built
from support.process import Argument
from support.warpglass import Recording, Report

MIB = 1 << 20
PROGRAMS = ROOT / "tests" / "gpu" / "programs"
TRAIN = ROOT / "examples" / "workloads" / "train.py"

# Data that is a second old survives any ending of its process.
OVER_A_SECOND = "sleep=1200"

_LAUNCHING_CALL = "calls.process = work.process and calls.correlation = work.correlation and calls.nested is not 1"


def scenario(steps: str) -> list[Argument]:
    """The command that runs those steps: see tests/gpu/programs/steps.h."""
    return [built("tests/programs/scenarios"), *steps.split()]


def driver_program(name: str) -> list[Argument]:
    return [built("tests/programs/driver_program"), name]


def workload(name: str, size: int) -> list[Argument]:
    return [built("examples/workloads"), name, size]


def find_cupti() -> Path | None:
    """The toolkit's CUPTI library, or else one from a Python package."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    folders = [toolkit / "lib64", toolkit / "extras/CUPTI/lib64"]
    folders += [folder for entry in sys.path for folder in Path(entry).glob("nvidia/*/lib")]
    return next((library for folder in folders for library in folder.glob("libcupti.so.1[0-9]")), None)


def printed(stdout: str) -> dict[str, float]:
    """The NAME=NUMBER words of a program's output."""
    return {name: float(number) for name, number in re.findall(r"\b(\w+)=(-?[\d.]+)", stdout)}


def launches(report: Report, where: str = "1") -> dict[str, int]:
    """How often each kernel ran, by its name without parameters."""
    rows = report.rows(f"select name, count(*) from kernels where {where} group by name")
    return {name.partition("(")[0]: count for name, count in rows}


def launches_by_range(report: Report) -> dict[str | None, int]:
    rows = report.query("select range_path, count(*) as launches from kernels group by range_path")
    return {row["range_path"]: row["launches"] for row in rows}


def launches_by_process(report: Report) -> list[int]:
    return report.column("select count(*) from kernels group by process order by 1")


def report_names(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*.wgr*"))


def assert_consistent(report: Report) -> None:
    """All GPU work has valid times, a known device, and exactly one call that launched it."""
    for table in ("kernels", "copies", "memsets", "graph_launches"):
        faults = report.row(f"""
            select count(*) filter (where (0 < start_ns and start_ns <= end_ns) is not 1) as bad_times,
                   count(*) filter (where (device in (select device from devices)) is not 1) as unknown_device,
                   count(*) filter (where (select count(*) from api_calls calls where {_LAUNCHING_CALL}) != 1)
                     as not_one_call
            from {table} work""")
        assert not any(faults.values()), f"in {table}: {faults}"


def assert_nothing_lost(report: Report) -> None:
    losses = report.column("""
        select message from notes where incomplete
        union all select printf('pid %d (%s) is complete to %d ns only', pid, ending, complete_ns)
                  from processes where complete_ns is not null""")
    assert not losses, losses


def assert_whole(run: Recording) -> None:
    assert run.status == 0, f"status {run.status}: {run.stderr}"
    assert_nothing_lost(run.report)
    assert_consistent(run.report)


def assert_kernels_follow_their_calls(report: Report) -> None:
    early = report.row(f"""
        select count(*) as kernels, max(calls.start_ns - work.start_ns) as by_up_to_ns
        from kernels work join api_calls calls on {_LAUNCHING_CALL} where work.start_ns < calls.start_ns""")
    assert early["kernels"] == 0, f"kernels start before the calls that launched them: {early}"
