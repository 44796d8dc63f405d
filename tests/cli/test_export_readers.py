"""Each export, as read by a program that we did not write."""

import csv
import json
import os
import random
import re
import shutil
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from standin.replay import needs_standin
from support.exports import (
    GOLDEN,
    ODD_NAME_IN_UTF8,
    READERS,
    TRAINING,
    cut_short,
    export,
    python_with,
    read_with,
    record_everything,
    write_awkward_run,
)
from support.foreign import FOREIGN
from support.nvtx import record_nvtx
from support.paths import ROOT


@pytest.fixture
def awkward(warpglass, tmp_path):
    return warpglass.report(write_awkward_run(tmp_path))


@pytest.fixture(params=["awkward", "cut_short"])
def report(warpglass, tmp_path, request):
    return warpglass.report(write_awkward_run(tmp_path) if request.param == "awkward" else cut_short(tmp_path))


def spans(report, table):
    return sorted(report.rows(f"select start_ns, end_ns, name from {table}"))


def warnings_of(report):
    """Those about the data. Other reports add doubts about their own figures, which no export has."""
    return [row["message"] for row in report.stats("overview")["warnings"]]


def all_tables(report):
    names = report.column("select name from sqlite_master where type = 'table'")
    filled = report.column(" union all ".join(f"select '{name}' from (select 1 from {name} limit 1)" for name in names))
    assert "kernels" in filled
    return {name: report.query(f"select * from {name}") if name in filled else [] for name in names}


def test_sqlite_has_the_rows_of_query(warpglass, report):
    with closing(sqlite3.connect(export(warpglass, report.path, "sqlite", "out"))) as database:
        database.row_factory = sqlite3.Row
        assert database.execute("pragma integrity_check").fetchone()[0] == "ok"
        for name, rows in all_tables(report).items():
            assert sorted(map(dict, database.execute(f"select * from {name}")), key=repr) == sorted(rows, key=repr)
        assert [row["message"] for row in database.execute("select * from warnings")] == warnings_of(report)


def test_nsys_scripts_get_their_answers(warpglass, awkward):
    with closing(sqlite3.connect(export(warpglass, awkward.path, "sqlite", "out", "--schema", "nsys"))) as database:
        launches = database.execute("""
            select short.value, call.value, sum(k.end - k.start), count(distinct k.globalPid)
            from CUPTI_ACTIVITY_KIND_KERNEL k
            join CUPTI_ACTIVITY_KIND_RUNTIME r
              on r.correlationId = k.correlationId and r.globalTid & 0xFFFFFFFFFF000000 = k.globalPid
            join StringIds short on short.id = k.shortName join StringIds call on call.id = r.nameId
            group by 1 order by 3""")
        assert launches.fetchall() == [
            ("=inside the first", "cudaLaunchKernel", 2, 2),
            ("first", "cudaLaunchKernel", 7000, 2),
            (ODD_NAME_IN_UTF8, "cudaLaunchKernel", 10006, 2),
        ]
        copies = database.execute("""
            select o.label, s.label, dstKind, sum(bytes) from CUPTI_ACTIVITY_KIND_MEMCPY
            join ENUM_CUDA_MEMCPY_OPER o on o.id = copyKind join ENUM_CUDA_MEM_KIND s on s.id = srcKind""")
        assert copies.fetchall() == [("Host-to-Device", "Pinned", 2, 8192)]
        steps = database.execute("""
            select d.text, e.end - e.start, e.int64Value from NVTX_EVENTS e
            join NVTX_EVENTS d on d.eventType = 75 and d.domainId = e.domainId where e.eventType = 59""")
        assert steps.fetchall() == [("train", 9001, 3)] * 2


def test_pyarrow_reads_the_rows_of_query(warpglass, report):
    folder = export(warpglass, report.path, "parquet", "out")
    tables = read_with(warpglass, python_with("pyarrow"), "read_parquet.py", folder)

    def comparable(rows):
        scalars = ("category", "payload")
        return Counter(tuple(sorted((k, str(v) if k in scalars else v) for k, v in row.items())) for row in rows)

    for name, rows in all_tables(report).items():
        assert comparable(tables[name]["rows"]) == comparable(rows), name
    assert {"sender", "receiver"} < set(tables["messages"]["columns"])
    assert [row["message"] for row in tables["warnings"]["rows"]] == warnings_of(report)
    partitions = [f"process={number}" for number in report.column("select distinct process from kernels order by 1")]
    assert sorted(os.listdir(folder / "kernels")) == partitions


def test_pyarrow_finds_a_span_of_time_among_many_rows(warpglass):
    report = warpglass.report(TRAINING)
    time = report.value("select start_ns from kernels order by 1 desc limit 1 offset 499")
    folder = export(warpglass, TRAINING, "parquet", "out")
    rows = read_with(warpglass, python_with("pyarrow"), "read_parquet.py", folder, "kernels", time)["kernels"]["rows"]
    expected = report.query(f"select id, start_ns, name, range from kernels where start_ns >= {time} order by id")
    assert sorted(rows, key=lambda row: row["id"]) == expected


def test_dask_compares_the_ranks(warpglass, awkward):
    python = python_with("dask", "distributed", "pandas", "pyarrow")
    folder = export(warpglass, awkward.path, "parquet", "out")
    result = warpglass.start_program(python, ROOT / "examples" / "dask_summary.py", folder).wait(120)
    assert result.status == 0, result.stderr
    assert list(csv.reader(result.stdout.splitlines(keepends=True))) == [
        ["name", "least_ns", "most_ns", "slowest_rank"],
        [ODD_NAME_IN_UTF8, "5003", "5003", "0"],
        ["void lib::first<float>(float*)", "3000", "4000", "1"],
        ["'=inside the first", "1", "1", "0"],
    ]


@pytest.fixture
def read_perfetto(warpglass):
    schema = os.getenv("WARPGLASS_PERFETTO_PROTO", READERS / "track_events.proto")
    python = python_with("google", "google.protobuf")
    return lambda path: read_with(
        warpglass, python, "read_perfetto.py", schema, export(warpglass, path, "perfetto", "out")
    )


def test_perfetto_has_every_slice_flow_and_warning(report, read_perfetto):
    trace = read_perfetto(report.path)
    by_table = {}
    for piece in trace["slices"]:
        by_table.setdefault(piece["category"], []).append(piece)
    for table in ("kernels", "ranges", "api_calls"):
        assert sorted((s["start"], s["end"], s["name"]) for s in by_table[table]) == spans(report, table)
    assert {(s["depth"], s["track"].split()[2]) for s in by_table["kernels"]} == {(0, "stream")}
    assert [s["name"] for s in by_table.get("warnings", [])] == warnings_of(report)

    for call, work in trace["flows"]:
        assert (call["pid"], call["args"]["correlation"]) == (work["pid"], work["args"]["correlation"])
    work = " union ".join(f"select process, correlation from {table}" for table in ("kernels", "copies", "memsets"))
    launched = report.value(f"select count(*) from ({work} intersect select process, correlation from api_calls)")
    assert sum(work["category"] != "graph_launches" for _, work in trace["flows"]) == launched > 0


@pytest.fixture
def tangle(warpglass, tmp_path):
    """Hundreds of kernels on one stream and ranges on one thread, which overlap and start together at random."""
    draw = random.Random(1).randrange
    events = [
        {"ph": "X", "cat": category, "name": f"{category} {n}", "pid": pid, "tid": 7, "ts": draw(100), "dur": draw(60)}
        for category, pid in [("kernel", 0), ("user_annotation", 50)]
        for n in range(300)
    ]
    (tmp_path / "tangle.json").write_text(json.dumps({"traceEvents": events}))
    return warpglass.report("tangle.json")


def test_perfetto_hides_nothing_that_overlaps(tangle, read_perfetto):
    slices = read_perfetto(tangle.path)["slices"]
    for table in ("kernels", "ranges"):
        assert sorted((s["start"], s["end"], s["name"]) for s in slices if s["category"] == table) == spans(
            tangle, table
        )


def test_perfetto_has_counters(warpglass, read_perfetto):
    counters = read_perfetto(GOLDEN)["counters"]
    for track, unit, sql in [
        ("GPU 0 power", "mW", "select start_ns, power_mw from gpu_samples"),
        ("GPU 0 memory_allocated", "bytes", "select start_ns, live_bytes from allocations where device = 0"),
    ]:
        found = [(c["time"], c["value"]) for c in counters if (c["track"], c["unit"]) == (track, unit)]
        assert sorted(found) == sorted(row for row in warpglass.report(GOLDEN).rows(sql) if row[1] is not None) != []


@needs_standin
def test_a_measured_kernel_has_its_counters_and_its_stack(warpglass, read_perfetto):
    report = record_everything(warpglass)
    expected = sorted(
        report.rows("""select start_ns, value from launch_metrics join kernels on id = kernel
        where metric = 'gpu__time_duration.sum'""")
    )
    counter = "gpu__time_duration.sum (ns)"
    kernels = [s for s in read_perfetto(report.path)["slices"] if s["category"] == "kernels"]
    assert 0 < len(expected) < len(kernels)
    assert [(k["start"], k["args"][counter]) for k in kernels if counter in k["args"]] == expected
    assert all(re.search("(?m)^main", k["args"]["stack"]) for k in kernels)
    events = json.loads(export(warpglass, report.path, "chrome", "out.json").read_text())["traceEvents"]
    values = [e["args"]["counters"][counter] for e in events if e.get("cat") == "kernel" and "counters" in e["args"]]
    assert values == [value for _, value in expected]


def test_perfetto_has_cpu_samples_by_function(warpglass, read_perfetto):
    report = record_nvtx(warpglass, sys.executable, "-S", "-c", "sum(range(10**7))", options=["--cpu"]).report
    samples = [s for s in read_perfetto(report.path)["slices"] if s["category"] == "cpu_samples"]
    assert sorted(s["start"] for s in samples) == report.column("select start_ns from cpu_samples order by 1") != []
    assert all(s["args"]["stack"].startswith(s["name"]) for s in samples if "stack" in s["args"])
    assert any("<module>" in s["args"].get("stack", "") for s in samples)


def test_chrome_follows_kinetos_conventions(warpglass, awkward):
    folder = export(warpglass, awkward.path, "chrome", "out")
    assert sorted(os.listdir(folder)) == ["rank-0.json", "rank-1.json"]
    text = (folder / "rank-1.json").read_text(encoding="utf-8")
    assert re.search(r'"rank":\s+(\d+)', text)[1] == "1"
    events = json.loads(text, parse_float=Decimal)["traceEvents"]
    kernels = [event for event in events if event.get("cat") == "kernel"]
    assert [(k["name"], k["pid"], k["args"]["stream"], k["ts"] * 1000, k["dur"] * 1000) for k in kernels] == [
        ("void lib::first<float>(float*)", 1, 7, 1008, 4000),
        ("=inside the first", 1, 7, 1507, 1),
        (ODD_NAME_IN_UTF8, 1, 7, 2007, 5003),
    ]
    assert kernels[0]["tid"] == 7 and all(kernel["tid"] != 7 for kernel in kernels[1:])
    flows = {(event["ph"], event["id"]) for event in events if event.get("cat") == "ac2g"}
    assert flows == {(phase, correlation) for phase in "sf" for correlation in range(1, 6)}


def test_an_iteration_is_only_on_the_cpu(warpglass, tmp_path):
    text = (FOREIGN / "kineto.json").read_text().replace('"gpu_user_annotation"', '"Trace"')
    (tmp_path / "in.json").write_text(text.replace('"step"', '"ProfilerStep#1"'))
    assert "ProfilerStep#1" in warpglass.report("in.json").column("select name from gpu_ranges")
    events = json.loads(export(warpglass, "in.json", "chrome", "out.json").read_text())["traceEvents"]
    assert {event["cat"] for event in events if event["name"] == "ProfilerStep#1"} == {"user_annotation"}


def test_holistic_trace_analysis_reads_the_ranks(warpglass, awkward):
    python = python_with("hta", variable="WARPGLASS_HTA_PYTHON")
    found = read_with(warpglass, python, "read_hta.py", export(warpglass, awkward.path, "chrome", "out"))
    assert found == {"ranks": [0, 1], "launches": [5, 5]}


@pytest.mark.skipif(not shutil.which("otf2-print"), reason="needs otf2-print")
def test_otf2_print_finds_every_region_and_no_fault(warpglass, report):
    anchor = Path(export(warpglass, report.path, "otf2", "out"), "traces.otf2")
    result = warpglass.start_program("otf2-print", "--warnings-as-errors", "--show-all", anchor).wait()
    assert (result.status, result.stderr) == (0, "")
    assert all(warning in result.stdout for warning in warnings_of(report))
    assert "Kind: ABSTRACT" not in result.stdout, "only instances may record such a class of metrics"
    stacks, found = {}, []
    events = re.findall(r'(?ms)^(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*?)" <\d+>$', result.stdout)
    for kind, location, time, name in events:
        if kind == "ENTER":
            stacks.setdefault(location, []).append((int(time), name))
        else:
            start, entered = stacks[location].pop()
            assert entered == name
            found.append((start, int(time), name))
    assert not Counter(spans(report, "kernels") + spans(report, "ranges") + spans(report, "api_calls")) - Counter(found)
