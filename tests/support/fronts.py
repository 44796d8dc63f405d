"""Reads what the fronts for nvprof, nsys and ncu print, as users' scripts do."""

import csv
import shlex

from support.process import Argument, Result
from support.warpglass import Report, Warpglass

Row = dict[str, str]

NCU_KEYS = "ID,Process ID,Process Name,Host Name,Kernel Name,Context,Stream,Block Size,Grid Size,Device,CC"


def succeeded(result: Result) -> Result:
    assert result.status == 0, result.stderr
    return result


def csv_rows(text: str, first_heading: str = "") -> list[Row]:
    """The table from its header up to a blank line, without the profiler's remarks."""
    lines = [line for line in text.splitlines() if not line.startswith("==")]
    start = next(n for n, line in enumerate(lines) if line.lstrip('"').startswith(first_heading))
    return list(csv.DictReader(lines[start : [*lines, ""].index("", start)]))


def translation(warpglass: Warpglass, *arguments: Argument) -> list[str]:
    """The options of `record` that a command line comes to."""
    words = shlex.split(succeeded(warpglass(*arguments, "--dry-run", "./app")).stdout)
    assert words[:2] + words[-2:] == ["warpglass", "record", "--", "./app"]
    return words[2:-2]


def read_back(warpglass: Warpglass, text: str) -> Report:
    (warpglass.folder / "printed.log").write_text(text)
    return warpglass.report("printed.log")
