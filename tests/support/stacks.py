"""Reading call stacks back from a report, and finding lines in the programs that made them."""

from pathlib import Path

from support.warpglass import Report, Row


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


def table(report: Report, name: str, *options: str) -> list[Row]:
    return report.stats(name, options=options)[name]


def assert_decode_loop_is_attributed(report: Report, captured: set[int]) -> None:
    """Of tests/gpu/programs/decode_loop.py, whose graph was captured at those lines."""
    lines = table(report, "gpu_lines", "--range", "^decode$")
    assert {row["line"] for row in lines} >= captured
    assert sum(row["share"] for row in lines if row["line"] in captured) >= 0.95
    modules = {row["module"]: row["count"] for row in table(report, "modules", "--range", "^decode$")}
    assert (modules["Block.query"], modules["Block.mlp.0"], modules["Block.mlp.2"]) == (50, 50, 50)

    products = {row["precision"]: row for row in table(report, "flops", "--range", "^products$")}
    assert set(products) == {"bf16", "fp32", "tf32"}
    for row in products.values():
        assert row["derived_flop"] == 3 * 2 * 4096**3
        assert 0 < row["derived_share_of_peak"] < 1
