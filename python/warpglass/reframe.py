"""Sanity and performance functions for ReFrame, over the JSON of `warpglass stats`. See docs/ranks.md.

Each function is deferred, and reads `STATS` in the test's stage folder unless it is given another `path`.
"""

import json
import os
import re
import shlex
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_before, variable
from reframe.core.exceptions import SanityError

STATS = "warpglass.json"
REPORTS = "overview,kernels,copies,memsets,efficiency,ranks,paradigms,regions,messages,collectives,waits"

Row = dict[str, Any]


def _rows(report: str, path: str) -> list[Row]:
    try:
        with open(path, encoding="utf-8") as file:
            rows: list[Row] = json.load(file)[report]
    except (OSError, ValueError, KeyError) as error:
        message = f"{path} has no report '{report}' ({error}); write it with `warpglass stats --format json`"
        raise SanityError(message) from error
    return rows


def _figure(report: str, column: str, path: str) -> Any:
    rows = _rows(report, path)
    if not rows or rows[0].get(column) is None:
        raise SanityError(f"{column} of {report} was not measured in this run")
    return rows[0][column]


def _total(report: str, column: str, path: str, **patterns: str) -> Any:
    """A pattern that matches nothing is an error, so that a renamed kernel does not pass for a fast one."""
    rows = [row for row in _rows(report, path) if all(re.search(p, row[key] or "") for key, p in patterns.items())]
    if not rows:
        raise SanityError(f"no row of {report} matches {patterns}")
    return sum(row[column] for row in rows)


def _percent_of_gpu_time(ns: int, path: str) -> float:
    kinds = ("kernel_ns", "copy_ns", "memset_ns", "whole_graph_ns")
    return float(100 * ns / sum(_figure("overview", kind, path) for kind in kinds))


# ---- Sanity ----


@sn.deferrable
def assert_complete(path: str = STATS) -> bool:
    """No rank is missing, no file is cut short and no record was lost."""
    if faults := [row["message"] for row in _rows("warnings", path) if row["incomplete"]]:
        raise SanityError("the report is incomplete: " + "; ".join(faults))
    return True


@sn.deferrable
def assert_ranks(count: int, path: str = STATS) -> bool:
    if (found := _figure("efficiency", "ranks", path)) != count:
        raise SanityError(f"the report has {found} ranks, not {count}")
    return True


@sn.deferrable
def assert_paradigms(*names: str, path: str = STATS) -> bool:
    """Each of these was recorded: `function`, `mpi`, `openmp`, `openacc`, `nvtx`, `cuda` or `gpu`."""
    if missing := set(names) - {row["paradigm"] for row in _rows("paradigms", path)}:
        raise SanityError(f"the report has nothing of {', '.join(sorted(missing))}")
    return True


# ---- Performance: shares in percent, times in seconds and sizes in bytes ----


@sn.deferrable
def figure(report: str, column: str, path: str = STATS) -> Any:
    """Any column of a report's first row, as it is: `figure("efficiency", "messages")`."""
    return _figure(report, column, path)


@sn.deferrable
def seconds(name: str, path: str = STATS) -> float:
    """`elapsed`, `serial`, `parallel`, `late_sender` or `collective_wait`."""
    return float(_figure("efficiency", f"{name}_ns", path) / 1e9)


@sn.deferrable
def percent(name: str, path: str = STATS) -> float:
    """`load_balance`, `communication_efficiency` or `parallel_efficiency`."""
    return float(100 * _figure("efficiency", name, path))


@sn.deferrable
def top_kernel_share(path: str = STATS) -> float:
    """Of the time of all kernels, copies and memsets."""
    return _percent_of_gpu_time(_figure("kernels", "total_ns", path), path)


@sn.deferrable
def kernel_share(pattern: str, path: str = STATS) -> float:
    return _percent_of_gpu_time(_total("kernels", "total_ns", path, name=pattern), path)


@sn.deferrable
def copy_share(direction: str, path: str = STATS) -> float:
    """Of the same time, for `HtoD`, `DtoH`, `DtoD` or `PtoP`."""
    return _percent_of_gpu_time(_total("copies", "total_ns", path, direction=f"^{direction}$"), path)


@sn.deferrable
def region_share(pattern: str, inclusive: bool = False, path: str = STATS) -> float:
    """Of the ranks' time, for all regions that match."""
    return float(100 * _total("regions", "inclusive_share" if inclusive else "exclusive_share", path, name=pattern))


@sn.deferrable
def paradigm_calls(name: str, path: str = STATS) -> int:
    return int(_total("paradigms", "count", path, paradigm=f"^{name}$"))


@sn.deferrable
def paradigm_seconds(name: str, path: str = STATS) -> float:
    """As otf-profiler adds it up: for each call path, the most exclusive time of any thread."""
    return float(_total("paradigms", "longest_paths_ns", path, paradigm=f"^{name}$") / 1e9)


@sn.deferrable
def peak_memory(path: str = STATS) -> int:
    """The most resident memory of any rank."""
    return int(_figure("efficiency", "max_rss_bytes", path))


@sn.deferrable
def peak_device_memory(path: str = STATS) -> int:
    return int(_figure("overview", "peak_memory_bytes", path))


def rank_figures(*paradigms: str) -> dict[str, Any]:
    """For `perf_variables`: the figures of any parallel run, and the calls and time of those paradigms."""
    figures = {
        name: (seconds(name), "s") for name in ("elapsed", "serial", "parallel", "late_sender", "collective_wait")
    }
    figures |= {name: (percent(name), "%") for name in ("load_balance", "communication_efficiency")}
    figures |= {name: (figure("efficiency", name), "calls") for name in ("messages", "collectives")}
    figures |= {name: (figure("efficiency", name), "B") for name in ("message_bytes", "collective_bytes")}
    figures["peak_memory"] = (peak_memory(), "B")
    for name in paradigms:
        figures |= {f"{name}_calls": (paradigm_calls(name), "calls"), f"{name}_time": (paradigm_seconds(name), "s")}
    return {name: sn.make_performance_function(*each) for name, each in figures.items()}


def gpu_figures(*directions: str) -> dict[str, Any]:
    """For `perf_variables`: the shares of the top kernel and of copies in those directions, and the GPU's memory."""
    figures = {"top_kernel": (top_kernel_share(), "%"), "peak_device_memory": (peak_device_memory(), "B")}
    figures |= {f"copy_{direction}": (copy_share(direction), "%") for direction in directions}
    return {name: sn.make_performance_function(*each) for name, each in figures.items()}


class Recorded(rfm.RegressionTestPlugin):
    """Mixed into a test, it records each rank of the executable, and writes `STATS` afterwards."""

    warpglass = variable(str, value=os.environ.get("WARPGLASS") or "warpglass")
    trace = variable(str, value="mpi,openmp,openacc,cuda,nvtx")
    record_options = variable(list, value=[])

    @run_before("run", always_last=True)
    def record_with_warpglass(self) -> None:
        program = shlex.quote(self.warpglass)
        options = shlex.join(["--quiet", "--trace", self.trace, "-o", "run", *self.record_options])
        self.executable: str = f"{program} record {options} -- {self.executable}"
        # A test that is run again keeps its stage folder.
        self.prerun_cmds: list[str] = [*self.prerun_cmds, f"rm -rf run.wgr {STATS}"]
        stats = f"{program} stats run.wgr --report {REPORTS} --format json > {STATS}"
        self.postrun_cmds: list[str] = [stats, *self.postrun_cmds]
        self.keep_files: list[str] = [*self.keep_files, "run.wgr", STATS]
