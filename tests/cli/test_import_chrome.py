"""Chrome traces: PyTorch's, XLA's and plain ones."""

import gzip
import json

import pytest

from support.foreign import FOREIGN, content, warning_codes

KINETO = FOREIGN / "kineto.json"


@pytest.fixture
def kineto(warpglass):
    return warpglass.report(KINETO)


@pytest.fixture
def imported(warpglass, tmp_path):
    def report_of(text):
        (tmp_path / "trace.json").write_bytes(text if isinstance(text, bytes) else text.encode())
        return warpglass.report("trace.json")

    return report_of


def span(name, start, duration, **others):
    return {"ph": "X", "name": name, "pid": 9, "tid": 9, "ts": start, "dur": duration, **others}


def test_work_has_its_call_and_ranges(kineto):
    assert kineto.rows("""
        SELECT k.start_ns, k.end_ns, grid_x, grid_y, block_x, registers, shared_bytes, stream, k.range_path,
               r.name AS range, c.name AS call
        FROM kernels k JOIN ranges r ON r.id = k.range JOIN api_calls c USING (process, correlation)
        WHERE k.name LIKE '%gemm%' AND NOT nested""") == [
        (30123, 34690, 4, 2, 128, 32, 1024, 7, "step/aten::mm", "aten::mm", "cudaLaunchKernel")
    ]
    assert kineto.rows("SELECT name, api FROM api_calls WHERE nested") == [("cuLaunchKernel", "driver")]
    assert kineto.rows("SELECT direction, source_memory, bytes, range_path FROM copies") == [
        ("HtoD", "pinned", 4096, "step")
    ]


def test_ranges_nest_and_are_projected(kineto):
    assert kineto.rows("SELECT name, kind, depth, range_path FROM ranges ORDER BY start_ns") == [
        ("train.py(3): main", "function", 0, None),
        ("step", "nvtx", 0, None),
        ("aten::mm", "operator", 1, "step"),
        ("record_param_comms", "operator", 1, "step"),
    ]
    assert kineto.rows("SELECT start_ns, end_ns, operations, busy_ns FROM gpu_ranges WHERE name = 'step'") == [
        (30123, 69000, 4, 15567)
    ]
    assert kineto.rows("SELECT start_ns, end_ns, nodes, range_path FROM graph_launches") == [(65000, 69000, 2, "step")]


def test_the_run_is_described(kineto):
    assert kineto.rows("SELECT origin_unix_ns, start_ns, end_ns FROM recordings") == [(1704000000000000001, 0, 200000)]
    assert kineto.rows("SELECT pid, rank, command, name FROM processes JOIN threads USING (process)") == [
        (50, 3, "python", "main")
    ]
    assert kineto.rows("SELECT device, name, sm_count, l2_bytes FROM devices") == [(0, "Test GPU", 132, None)]
    assert kineto.rows("SELECT format, rank, world_size FROM imports") == [("chrome", 3, 4)]
    (overview,) = kineto.stats("overview")["overview"]
    assert (overview["peak_memory_bytes"], overview["profiler_estimate_ns"]) == (4096, None)


def test_a_collective_counts_once(kineto, imported):
    sql = "SELECT operation, input_bytes, device, end_ns - start_ns FROM collectives"
    assert kineto.rows(sql) == [("allreduce", 200, 0, 8000)]
    only_on_cpu = KINETO.read_text().replace('12, "Collective name": "allreduce"', "12")
    assert imported(only_on_cpu).rows(sql) == [("allreduce", 200, None, 10000)]


def test_a_wait_finds_the_event_record(kineto):
    assert kineto.rows("""SELECT kind, s.stream AS waits, e.stream, e.start_ns
        FROM syncs s JOIN event_records e USING (process, event_record)""") == [("stream_wait", 9, 7, 70000)]


def test_the_quick_way_to_gpu_work_gives_the_same(kineto):
    reports = ("kernels", "copies", "memsets")
    options = ["--from", "33us"]
    whole = kineto.stats(*reports, "ranges", options=options)
    assert {name: whole[name] for name in (*reports, "warnings")} == kineto.stats(*reports, options=options)
    assert len(kineto.stats("kernels", options=["--range", "aten::mm"])["kernels"]) == 1


def test_old_spellings_and_times_since_1970_are_exact(imported):
    report = imported("""{"traceEvents": [
        {"ph": "X", "cat": "Runtime", "name": "cudaLaunchKernel", "pid": 5, "tid": "5", "ts": 1623142623529088.001,
         "dur": 2, "args": {"correlation": 3}},
        {"ph": "X", "cat": "Operator", "name": "aten::add", "pid": 5, "tid": "5", "ts": 1623142623529087, "dur": 9},
        {"ph": "X", "cat": "Kernel", "name": "k", "pid": 2, "tid": "stream 7", "ts": 1623142623529099.999, "dur": 0.002,
         "args": {"correlation": 3}}]}""")
    assert report.rows("""SELECT origin_unix_ns + k.start_ns AS start, k.end_ns - k.start_ns AS ns, device, stream,
        range_path, grid_x FROM kernels k, recordings""") == [(1623142623529099999, 2, 2, 7, "aten::add", None)]


def test_xla(warpglass):
    report = warpglass.report(FOREIGN / "xla.json")
    assert report.rows(
        "SELECT name, start_ns, end_ns, device, stream, grid_y, shared_bytes, range_path FROM kernels"
    ) == [("axpy(float*)", 20500, 22750, 2, 13, 2, 32, "PjitFunction(step)")]
    assert report.rows("SELECT direction, bytes, source_memory FROM copies") == [("HtoD", 400, "pinned")]
    assert report.column("SELECT bytes FROM memsets") == [8]
    assert report.rows("SELECT name, track FROM gpu_annotations") == [("fusion.1", "XLA Ops")]
    assert warning_codes(report) == []


def test_pairs_instants_and_counters_in_a_bare_array(warpglass):
    report = warpglass.report(FOREIGN / "phases.json")
    assert report.rows("""SELECT name, start_ns, end_ns, style, range_path, category, payload, end_thread, unfinished
        FROM ranges ORDER BY id""") == [
        ("outer", 0, 10000, "push_pop", None, "app", None, None, 0),
        ("inner", 0, 10000, "push_pop", "outer", None, 5, None, 0),
        ("request", 1000, 15000, "start_end", None, "net", None, 3, 0),
        ("never ends", 12000, 15000, "push_pop", "request", None, None, None, 1),
    ]
    assert report.rows("SELECT name, start_ns, range_path FROM marks") == [("tick é😀", 2000, "outer/inner")]
    assert report.rows("SELECT name, value FROM counter_samples") == [("queue", 2.5)]
    assert warning_codes(report) == []


def test_processes_of_one_file_keep_their_own_work(imported):
    events = [span(f"in {pid}", 0, 9, pid=pid) for pid in (1, 2)]
    events += [span("cudaLaunchKernel", 1, 1, pid=pid, cat="cuda_runtime", args={"correlation": 5}) for pid in (1, 2)]
    events += [span(f"of {pid}", 3, 1, pid=0, cat="kernel", args={"correlation": 5, "pid": pid}) for pid in (2, 1)]
    assert imported(json.dumps(events)).rows("SELECT name, range_path FROM kernels ORDER BY name") == [
        ("of 1", "in 1"),
        ("of 2", "in 2"),
    ]


@pytest.mark.parametrize(
    "name",
    [
        b'say "hi", then go',
        b'ends in a quote"',
        b'a"}b',
        b"C:\\users\\new\\",
        b"two\nlines\tand a tab",
        b"\xff\xfe latin \xe9",
    ],
)
def test_names_that_their_writer_did_not_escape(kineto, imported, name):
    text = KINETO.read_bytes().replace(b"void gemm<float>(float*)", name).replace(b'"float"', b'"a "b" c"')
    report = imported(text.replace(b'"kineto.json"', b'"C:\\dir\\"x".json"'))
    assert report.column("SELECT hex(name) FROM kernels WHERE grid_x = 4") == [name.hex().upper()]
    others = ("api_calls", "ranges", "copies", "collectives")
    assert content(report, others) == content(kineto, others)
    assert warning_codes(report) == []


def test_a_cut_trace_gives_what_is_whole(imported):
    text = KINETO.read_text()
    report = imported(text[: text.index("Group size")])
    assert report.rows("SELECT name, range_path FROM kernels") == [("void gemm<float>(float*)", "step/aten::mm")]
    assert warning_codes(report) == ["cut_short"]
    assert report.stats("overview")["overview"][0]["incomplete"]


def test_a_bracket_that_is_never_closed_loses_only_its_event(imported):
    good = json.dumps(span("good", 1, 1))
    report = imported(f'[{{"ph": "X", "args": {{"dims": [[1}}, {good}, {good}]')
    assert report.column("SELECT name FROM ranges") == ["good", "good"]


def test_events_that_cannot_be_read_are_counted(imported):
    good = json.dumps(span("good", 1, 1))
    bad = ['{"ph": "X", "name" "colon"}', json.dumps(span("backwards", 5, -1)), json.dumps(span("far", 1e30, 1))]
    report = imported(f"[{good}, {', '.join(bad)}, {good}]")
    assert report.column("SELECT name FROM ranges") == ["good", "good"]
    assert report.rows("SELECT code, lost, incomplete FROM notes") == [("unreadable_events", 3, 1)]


@pytest.mark.parametrize(
    ("events", "limit"),
    [
        (json.dumps([span("x" * 70000, 1, 1)]), "64 KiB"),
        (json.dumps([span("x", depth, 5000 - 2 * depth) for depth in range(1001)]), "1000 deep"),
        (json.dumps([{"ph": "B", "name": "x", "ts": 1}] * 1001), "1000 deep"),
        ('[{"ph": "X", "args": ' + "[" * 100000, "256 deep"),
    ],
    ids=["name", "spans", "pairs", "json"],
)
def test_limits_are_named(warpglass, tmp_path, events, limit):
    (tmp_path / "trace.json").write_text(events)
    result = warpglass("stats", "trace.json")
    assert result.status == 2
    assert "trace.json" in result.stderr
    assert limit in result.stderr


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("trace", [[span("a", 1, 1)], {"traceEvents": [span("a", 1, 1)]}], ids=["array", "object"])
def test_a_second_trace_in_the_file_is_warned_of(imported, pack, trace):
    one = pack(json.dumps(trace).encode() + b"\n \n")
    assert warning_codes(imported(one)) == []
    assert warning_codes(imported(one + one)) == ["trailing_data"]
