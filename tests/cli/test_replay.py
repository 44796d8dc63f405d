"""The real collector, fed with what CUPTI said on an H100. tests/standin/capture.py has each capture's program."""

import pytest

from standin.replay import CUPTI_12, needs_standin, replay
from support.cuda import MIB, assert_whole, launches, launches_by_range

pytestmark = needs_standin

either_cupti = pytest.mark.parametrize("env", [{}, {"WARPGLASS_CUPTI": CUPTI_12}], ids=["cupti13", "cupti12"])

REPLAYED = {"step/build/a": 30, "step/build/b": 20}


@either_cupti
def test_counts_and_bytes(warpglass, env):
    run = replay(warpglass, "play=overlap", env=env)
    assert launches_by_range(run.report) == {None: 1, "overlap": 80}
    copies = run.report.rows("select direction, count(*), sum(bytes), count(distinct stream) from copies group by 1")
    assert copies == [("DtoH", 8, 256 * MIB, 4), ("HtoD", 8, 256 * MIB, 4)]
    assert run.report.rows("select bytes, count(*) from memsets group by 1") == [(256 * MIB, 2)]
    assert "saxpy" in run.stderr
    assert run.report.stats("overview")["overview"][0]["peak_memory_bytes"] == 512 * MIB
    assert_whole(run)


@either_cupti
def test_launch_configurations(warpglass, env):
    run = replay(warpglass, "play=shapes", env=env)
    rows = run.report.rows("""
        select name, grid_x, grid_y, grid_z, block_x, shared_bytes, cluster_x, cluster_y
        from kernels order by correlation""")
    assert rows == [
        ("void shapes::staged<float, 64>(float)", 2, 3, 4, 8, 1280, 0, 0),
        ("unmangled", 1, 1, 1, 1, 0, 0, 0),
        ("tock()", 4, 1, 1, 32, 0, 0, 0),
        ("tock()", 8, 4, 1, 32, 0, 4, 2),
        *[("tick()", 1, 1, 1, 1, 0, 0, 0)] * 2,
    ]
    assert run.report.column("select cooperative from kernels where cluster_x = 0 order by correlation") == [
        0,
        0,
        1,
        0,
        0,
    ]
    assert run.report.column("select name from api_calls where result != 0 and not nested") == ["cudaLaunchKernel"]
    assert_whole(run)


@either_cupti
def test_copies_fills_and_live_memory(warpglass, env):
    run = replay(warpglass, "play=memory", env=env)
    copies = run.report.rows("select bytes / 1000, direction, source_memory, destination_memory from copies order by 1")
    assert [" ".join(map(str, copy)) for copy in copies] == [
        "1 HtoD pageable device",
        "2 DtoH device pageable",
        "300 HtoD pinned device",
        "400 DtoH device pinned",
        "500 DtoD device device",
        "600 HtoD pinned device",
        "700 HtoD pinned array",
    ]
    assert run.report.rows("select bytes, value from memsets order by 1") == [(7000, 0x5A), (8000, 0), (9000, 1)]
    live = f"select live_bytes / {MIB} from allocations where memory = 'device' and bytes > {MIB} order by start_ns"
    assert run.report.column(live)[:6] == [16, 48, 32, 40, 32, 0]
    assert_whole(run)


def test_unified_memory(warpglass):
    run = replay(warpglass, "play=unified_memory")
    moved = run.report.rows("select direction, sum(bytes) from migrations group by 1")
    assert moved == [("DtoH", 4 * MIB), ("HtoD", 8 * MIB)]
    assert run.report.column("select distinct side from page_faults order by 1") == ["cpu", "gpu"]
    assert_whole(run)


def test_waits_join_up_with_event_records(warpglass):
    run = replay(warpglass, "play=dependency")
    producer, consumer = run.report.column("select stream from kernels order by name")
    waits = run.report.rows("""
        select kind, event_records.stream from syncs left join event_records using (process, event_record)
        order by syncs.start_ns""")
    assert waits == [("stream_wait", producer), ("event", consumer), ("stream", None), ("context", None)]
    assert_whole(run)


def test_an_old_cupti_gives_the_same_waits(warpglass):
    run = replay(warpglass, "play=dependency", env={"WARPGLASS_CUPTI": CUPTI_12})
    assert run.report.rows("select count(*), count(event_record) from syncs") == [(4, 2)]
    assert run.report.rows("select count(*), count(event_record) from event_records") == [(2, 2)]
    assert run.report.value("select cupti_version from processes").startswith("12.6")
    assert_whole(run)


def test_a_driver_api_program_with_two_contexts(warpglass):
    run = replay(warpglass, "play=contexts")
    assert run.report.column("select count(*) from kernels group by context") == [10, 20]
    assert run.report.rows("select distinct api, nested from api_calls") == [("driver", 0)]
    assert_whole(run)


def test_memory_made_with_cumemcreate(warpglass):
    run = replay(warpglass, "play=mapped_memory")
    assert run.report.rows("select operation, live_bytes from allocations") == [("allocate", 64 * MIB), ("free", 0)]
    assert_whole(run)


def test_every_call_is_traced_only_on_request(warpglass):
    queries = "select count(*) from api_calls where name = 'cudaGetLastError'"
    assert replay(warpglass, "play=launches").report.value(queries) == 0
    run = replay(warpglass, "play=launches", ["--trace", "all"])
    assert run.report.value(queries) == 3
    assert_whole(run)


@pytest.mark.parametrize("window", [["--capture-api"], ["--capture-range", "inner"]], ids=["api", "range"])
def test_a_window_has_its_own_launches_and_the_memory_held_before(warpglass, window):
    run = replay(warpglass, "play=launches", window)
    assert launches(run.report) == {"tick": 20}
    assert launches_by_range(run.report) == {"outer/inner": 20}
    assert run.report.value(f"select sum(bytes) / {MIB} from allocations where operation = 'held'") == 32
    assert_whole(run)


def test_the_nodes_of_a_child_graph_belong_to_its_parents_launch(warpglass):
    run = replay(warpglass, "play=child_graph")
    assert launches(run.report, "range_path like 'step%'") == {"tick": 30, "tock": 20}
    assert run.report.column("select nodes from graph_launches") == [5] * 10
    assert_whole(run)


def test_replayed_kernels_carry_the_ranges_of_their_capture(warpglass):
    run = replay(warpglass, "play=graph", ["--capture-api"])
    assert launches_by_range(run.report) == REPLAYED
    assert run.report.column("select nodes from graph_launches") == [5] * 10
    projected = run.report.rows("select name, count(*), sum(operations) from gpu_ranges group by 1")
    assert projected == [("a", 10, 30), ("b", 10, 20), ("build", 10, 50), ("step", 1, 50)]
    assert_whole(run)


def test_whole_graphs(warpglass):
    run = replay(warpglass, "play=whole_graph", ["--graphs", "whole", "--capture-api"])
    assert run.report.rows("select nodes, range_path from graph_launches") == [(None, "step")] * 10
    assert launches(run.report) == {}
    assert_whole(run)


def test_two_devices(warpglass):
    run = replay(warpglass, "play=launches device=1 play=overlap", env={"STANDIN_DEVICES": "2"})
    assert run.report.rows("select device, count(*) from kernels group by 1") == [(0, 36), (1, 81)]
    peaks = f"select device, max(live_bytes) / {MIB} from allocations where memory = 'device' group by 1"
    assert run.report.rows(peaks) == [(0, 32), (1, 512)]
    assert run.report.column("select distinct device from syncs order by 1") == [0, 1]
    assert run.report.rows("select count(distinct uuid), min(sm_count) from devices") == [(2, 132)]
    assert_whole(run)


def test_waits_are_in_the_context_that_they_name_and_not_in_the_current_one(warpglass):
    places = """
        select kind, device, context, stream from syncs where kind != 'event'
        union all select 'record', device, context, stream from event_records order by 1, 4"""
    at_home = replay(warpglass, "play=dependency").report.rows(places)
    assert len(at_home) == 5
    assert replay(warpglass, "current=77 play=dependency").report.rows(places) == at_home


def test_a_graph_that_begins_on_the_host_is_on_the_gpu_where_it_ends(warpglass):
    run = replay(warpglass, "host_first=15 play=whole_graph", ["--graphs", "whole", "--capture-api"])
    assert run.report.rows("select device, context from graph_launches") == [(0, 1)] * 10
    assert_whole(run)


@pytest.mark.parametrize(("version", "text", "correlated"), [(20, "API 20", 0), (21, "API 21", 1), (28, "12.9", 1)])
def test_overhead_has_no_correlation_before_cupti_12_3(warpglass, version, text, correlated):
    run = replay(warpglass, "play=launches", env={"WARPGLASS_CUPTI": CUPTI_12, "STANDIN_VERSION": str(version)})
    assert run.report.value("select cupti_version from processes") == text
    assert run.report.value("select max(correlation is not null) from module_loads") == correlated
