"""For the tests of `--source` and `warpglass source`."""

import json
from pathlib import Path

import pytest

from support.cuda import PROGRAMS
from support.process import Argument
from support.warpglass import Report, Row

PLANTED = PROGRAMS / "source"


def line_with(path: Path, text: str) -> int:
    (number,) = (number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)
    return number


def tagged(tag: str) -> str:
    """FILE:LINE of the planted line whose comment ends in `line: TAG`."""
    files = sorted(path for path in PLANTED.iterdir() if path.is_file())
    (path,) = (path for path in files if f"line: {tag}\n" in path.read_text())
    return f"{path.name}:{line_with(path, f'line: {tag}')}"


def source(report: Report, *arguments: Argument) -> dict[str, list[Row]]:
    """The tables of `warpglass source`."""
    result = report.warpglass("source", *report.paths, *arguments, "--format", "json")
    assert result.status == 0, result.stderr
    tables: dict[str, list[Row]] = json.loads(result.stdout)
    return tables


def warnings_of(tables: dict[str, list[Row]]) -> dict[str, str]:
    return {warning["code"]: warning["message"] for warning in tables["warnings"]}


def assert_matmul_is_hot_in_its_inner_product(report: Report) -> None:
    top = source(report)["lines"][0]
    assert "sum += tile_a" in top["source"]
    assert min(top["share"], top["time_share"]) > 0.5
    assert report.path.stat().st_size < 200_000


def assert_saxpy_waits_for_global_memory(report: Report) -> None:
    """Of `workloads stream 2000`, recorded with --source and --counters."""
    tables = source(report, "saxpy")
    assert tables["stalls"][0]["stall"] == "long_scoreboard"
    assert "y[i] += alpha" in tables["lines"][0]["source"]
    assert tables["waste"] == []
    assert report.value("select count(*) from kernels where name like 'saxpy%'") == 2000
    assert report.value("select count(*) from kernel_metrics where name like 'saxpy%'") > 0
    # Every warp executes the first instruction once.
    entry = source(report, "saxpy", "--view", "sass")["sass"][0]
    assert entry["executed_all_launches"] == 2000 * (1 << 26) // 32


def assert_planted_faults_are_found(report: Report) -> None:
    """What must be true of a recording of tests/gpu/programs/source/main.cu on a real GPU."""

    def place(tag: str) -> str:
        row = report.row(f"select file, line from source_text where text like '%line: {tag}'")
        return f"{Path(row['file']).name}:{row['line']}"

    def waste(kernel: str) -> dict[str, Row]:
        return {row["kind"]: row for row in reversed(source(report, kernel)["waste"])}

    # The divergent line also has a few instructions that all threads execute.
    for kernel, kind, ratio in (
        ("divergent", "divergence", 8 / 32),
        ("uncoalesced", "uncoalesced", 8),
        ("conflicting", "bank_conflicts", 32),
    ):
        found = waste(kernel)
        assert {each: row["location"] for each, row in found.items()} == {kind: place(kind)}
        assert found[kind]["actual"] / found[kind]["ideal"] == pytest.approx(ratio, rel=0.01)
    assert waste("spilling")["spills"]["location"] == place("spills")
    assert waste("inlining") == {}

    inlined = source(report, "inlining")["lines"][0]
    assert inlined["location"] == place("polynomial")
    assert inlined["inlined_at"] == f"polynomial at {place('inner call')} < twice_polynomial at {place('outer call')}"
    assert source(report, "calling")["lines"][0]["location"] == place("called")

    plain = source(report, "without_lineinfo")
    assert "-lineinfo" in warnings_of(plain)["no_lineinfo"]
    assert plain["instructions"][0]["samples"] > 0
    assert plain["instructions"][0]["executed"] > 0
    debug = source(report, "debug_build")
    assert "timings mislead" in warnings_of(debug)["debug_build"]
    assert debug["lines"][0]["location"] == place("debug")
