"""For the tests of `diff` and `gate`, and the known answers of tests/gpu/programs/compared.cu."""

import json
from pathlib import Path

import pytest

from support.paths import ROOT
from support.process import Argument
from support.warpglass import Row, Warpglass

RECORDINGS = ROOT / "tests" / "recordings" / "compared"
PLAIN = sorted((RECORDINGS / "plain").glob("*.wgr"))
SLOWER = sorted((RECORDINGS / "slower").glob("*.wgr"))

Tables = dict[str, list[Row]]


def diff(warpglass: Warpglass, *arguments: Argument) -> Tables:
    result = warpglass("diff", *arguments, "--format", "json")
    assert result.status == 0, result.stderr
    tables: Tables = json.loads(result.stdout)
    return tables


def changed(tables: Tables, table: str) -> dict[str, str]:
    """The verdict of each row that is significant, by its name without parameters."""
    rows = (row for row in tables[table] if row["verdict"] not in ("same", "unknown"))
    return {row.get("counter") or row["name"].split("(")[0]: row["verdict"] for row in rows}


def assert_planted_slowdown_is_found(tables: Tables) -> None:
    assert changed(tables, "kernels") == {"iterate": "slower"}
    assert tables["kernels"][0]["change_share"] == pytest.approx(0.05, abs=0.01)
    assert changed(tables, "causes")["kernel_time"] == "slower"


def write_trace(path: Path, kernels: dict[str, float], *, start_us: int = 0, **job: int) -> Path:
    """A Kineto trace with a launch of each kernel, of that many microseconds. `job` is its rank and world_size."""
    events = [
        {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": start_us, "dur": us, "args": {"device": 0}}
        for name, us in kernels.items()
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"schemaVersion": 1, "distributedInfo": job, "traceEvents": events}))
    return path
