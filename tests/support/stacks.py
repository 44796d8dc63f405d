"""Reading call stacks back from a report, and finding lines in the programs that made them."""

from pathlib import Path

from support.warpglass import Report


def marked_line(source: Path, mark: str) -> int:
    """The number of the one line that ends in the comment `line: MARK`."""
    lines = source.read_text().splitlines()
    (number,) = (number for number, text in enumerate(lines, 1) if text.endswith(f" line: {mark}"))
    return number


def stack_times(report: Report, name: str) -> dict[str, int]:
    """Nanoseconds by stack, from a report of `stats` such as cpu_stacks."""
    return {row["stack"]: row["total_ns"] for row in report.stats(name)[name]}


def time_in(times: dict[str, int], part: str) -> int:
    return sum(ns for stack, ns in times.items() if part in stack)


def note_codes(report: Report) -> set[str]:
    return set(report.column("select code from notes"))
