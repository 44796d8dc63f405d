"""Nsight Systems' SQLite export and nvprof's database."""

import lzma

import pytest

from support.foreign import content, make_database, warning_codes


@pytest.fixture
def nsys(warpglass, tmp_path):
    return warpglass.report(make_database(tmp_path, "nsys"))


def test_each_process_has_its_own_gpu_and_correlation_ids(nsys):
    assert nsys.rows("""SELECT pid, rank, command, d.name AS gpu, k.start_ns, range_path, shared_bytes, grid_y
        FROM kernels k JOIN processes USING (process) JOIN devices d USING (device) ORDER BY pid""") == [
        (100, 6, "first", "First", 2000, "first step", 48, None),
        (200, 7, "second", "Second", 2100, "registered", 48, None),
    ]
    assert nsys.value("SELECT count(*) FROM processes") == 2
    assert nsys.value("SELECT origin_unix_ns FROM recordings") == 1700000000000000123


def test_nvtx_and_other_ranges(nsys):
    assert nsys.rows("""SELECT name, kind, domain, category, payload, style, end_thread, end_ns, unfinished
        FROM ranges ORDER BY id""") == [
        ("first step", "nvtx", None, None, -4, "push_pop", None, 1380, 0),
        ("open", "nvtx", None, None, None, "push_pop", None, 4000, 1),
        ("registered", "nvtx", "library", "io", None, "start_end", 202, 1400, 0),
        ("poll", "os", None, None, None, "push_pop", None, 1600, 0),
        ("MPI_Allreduce", "mpi", None, None, None, "push_pop", None, 4000, 0),
    ]
    assert nsys.rows("SELECT name, range_path FROM marks") == [("mark", "first step")]
    assert nsys.rows("SELECT operation, input_bytes FROM collectives") == [("allreduce", 64)]


def test_copies_graphs_waits_and_memory(nsys):
    assert nsys.rows("SELECT direction, source_memory, destination_memory FROM copies") == [
        ("HtoD", "pageable", "device")
    ]
    assert nsys.rows("SELECT direction, bytes, cause FROM migrations") == [("DtoH", 65536, "coherence")]
    assert nsys.rows("SELECT graph, nodes, name FROM graph_launches JOIN api_calls USING (process, correlation)") == [
        (2, None, "cudaGraphLaunch")
    ]
    assert nsys.rows("""SELECT kind, s.stream, e.start_ns
        FROM syncs s JOIN event_records e USING (process, event_record)""") == [("event", None, 1360)]
    assert nsys.column("SELECT live_bytes FROM allocations ORDER BY start_ns") == [300, 500, 200]


def test_compressed_and_under_an_awkward_name(warpglass, nsys, tmp_path):
    (tmp_path / "packed").write_bytes(lzma.compress(nsys.path.read_bytes()))
    (tmp_path / "50% #1?.x").write_bytes(nsys.path.read_bytes())
    assert content(warpglass.report("packed")) == content(warpglass.report("50% #1?.x")) == content(nsys)


def test_tables_may_be_missing(warpglass, tmp_path):
    dropped = ("TARGET_INFO_GPU", "TARGET_INFO_CUDA_DEVICE", "CUPTI_ACTIVITY_KIND_RUNTIME", "NVTX_EVENTS", "PROCESSES")
    report = warpglass.report(make_database(tmp_path, "nsys", "".join(f"DROP TABLE {name};" for name in dropped)))
    assert report.rows("SELECT start_ns, device, range FROM kernels") == [(2000, 0, None), (2100, 0, None)]


def test_a_call_with_a_backtrace_takes_its_time_once(warpglass, tmp_path):
    again = "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1099, 1201, 100 << 24 | 101, 1, 3, 0)"
    report = warpglass.report(make_database(tmp_path, "nsys", again))
    assert report.column("SELECT start_ns FROM api_calls WHERE nested") == [1100]


def test_only_diagnostics_of_missing_data_are_passed_on(warpglass, tmp_path):
    rows = """CREATE TABLE DIAGNOSTIC_EVENT (severity, text); INSERT INTO DIAGNOSTIC_EVENT VALUES
        (1, 'No events were lost'), (2, 'An old driver'), (2, 'Not all NVTX events are here')"""
    (message,) = warpglass.report(make_database(tmp_path, "nsys", rows)).column(
        "SELECT message FROM notes WHERE incomplete"
    )
    assert message.endswith("says: Not all NVTX events are here")


def test_a_view_is_never_run(warpglass, tmp_path):
    endless = """DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL; CREATE VIEW CUPTI_ACTIVITY_KIND_KERNEL AS
        WITH RECURSIVE n(start, end) AS (SELECT 1, 2 UNION ALL SELECT start, end FROM n) SELECT * FROM n;
        DROP TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE"""
    assert warning_codes(warpglass.report(make_database(tmp_path, "nsys", endless))) == ["missing_table"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("DROP TABLE StringIds", "no table StringIds"),
        ("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME end TO stop", "CUPTI_ACTIVITY_KIND_KERNEL has no column `end`"),
    ],
)
def test_what_is_needed_is_named(warpglass, tmp_path, change, cause):
    result = warpglass("stats", make_database(tmp_path, "nsys", change))
    assert (result.status, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_cut_database_is_refused(warpglass, nsys):
    nsys.path.write_bytes(nsys.path.read_bytes()[:20000])
    result = warpglass("stats", nsys.path)
    assert result.status == 2
    assert "cut short" in result.stderr


def test_nvprof(warpglass, tmp_path):
    report = warpglass.report(make_database(tmp_path, "nvprof"))
    assert report.rows("SELECT name, mangled_name, start_ns, end_ns, range_path FROM kernels") == [
        ("scale(float*)", "_Z5scalePf", 300, 403, "step")
    ]
    assert report.rows("SELECT direction, source_memory, destination_memory FROM copies") == [
        ("DtoH", "device", "pageable")
    ]
    # The names come from CUPTI's headers, which a build may lack.
    assert report.value("SELECT name FROM api_calls") in ("cudaLaunchKernel", "runtime call 211")
    assert report.rows("SELECT name, range_path, thread FROM marks") == [("mark", "step", 2**32 - 2)]
    assert report.rows("SELECT pid, command FROM processes") == [(77, "./app 4")]
    assert report.value("SELECT uuid FROM devices") == "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f"
    assert report.rows("SELECT code, lost FROM notes") == [("unreadable_events", 1)]
