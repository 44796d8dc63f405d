"""CUDA graphs: their nodes, their launches, and the ranges that they were captured in."""

import pytest

from support.cuda import (
    MIB,
    assert_kernels_follow_their_calls,
    assert_whole,
    launches,
    launches_by_range,
    printed,
    scenario,
)

pytestmark = pytest.mark.gpu

CAPTURE = "push=build begin_capture push=a ticks=3 pop push=b tocks=2 pop end_capture pop"
REPLAY = "push=step replay=10 pop"
REPLAYED = {"step/build/a": 30, "step/build/b": 20}


def test_nodes_are_tied_to_their_launch(record):
    run = record(*scenario(f"{CAPTURE} instantiate {REPLAY} check"))
    assert printed(run.stdout) == {"check": 50}
    assert launches(run.report) == {"tick": 30, "tock": 20}
    assert run.report.column("select count(*) from kernels group by graph, graph_node") == [10] * 5
    from_nodes = run.report.rows("""
        select correlation, graph, min(start_ns), max(end_ns), count(*) from kernels group by 1, 2 order by 1""")
    assert run.report.rows("select correlation, graph, start_ns, end_ns, nodes from graph_launches order by 1") == (
        from_nodes
    )
    calls = run.report.column("select correlation from api_calls where name = 'cudaGraphLaunch' order by 1")
    assert [correlation for correlation, *_ in from_nodes] == calls
    assert_whole(run)
    assert_kernels_follow_their_calls(run.report)


@pytest.mark.parametrize("change", ["", "clone", "nest"], ids=["as_captured", "cloned", "child"])
def test_replayed_kernels_carry_the_ranges_of_their_capture(record, change):
    run = record(*scenario(f"{CAPTURE} {change} instantiate {REPLAY}"))
    assert launches_by_range(run.report) == REPLAYED
    captured = "select ranges.name, count(*) from kernels join ranges on ranges.id = capture_range group by 1"
    assert run.report.rows(captured) == [("a", 30), ("b", 20)]
    projected = "select name, count(*), sum(operations) from gpu_ranges group by 1"
    assert run.report.rows(projected) == [("a", 10, 30), ("b", 10, 20), ("build", 10, 50), ("step", 1, 50)]
    assert_whole(run)


def test_a_graph_built_long_before_the_window(record):
    steps = f"{CAPTURE} instantiate replay=3 sleep=1200 profiler_start {REPLAY} profiler_stop replay=4 check"
    run = record(*scenario(steps), options=["--capture-api"])
    assert printed(run.stdout) == {"check": 85}
    assert run.report.column("select count(*) from kernels group by graph_node") == [10] * 5
    assert launches_by_range(run.report) == REPLAYED
    assert_whole(run)


def test_a_graph_is_replayed_in_one_window_after_another(warpglass):
    steps = f"{CAPTURE} instantiate repeat=3,replay=2,profiler_start,push=step,replay=10,pop,profiler_stop"
    assert warpglass.record(*scenario(steps), options=["--capture-api"]).status == 0
    reports = [warpglass.report(name) for name in ("run.wgr", "run.2.wgr", "run.3.wgr")]
    assert [launches_by_range(report) for report in reports] == [REPLAYED] * 3


def test_an_updated_graph_shows_its_new_kernels(record):
    steps = "begin_capture ticks=3 end_capture instantiate replay=2 begin_capture tocks=3 end_capture update replay=5"
    run = record(*scenario(steps))
    assert launches(run.report) == {"tick": 6, "tock": 15}
    assert run.report.rows("select nodes, count(*) from graph_launches group by graph, nodes") == [(3, 7)]
    assert_whole(run)


def test_copies_and_fills_in_a_graph(record):
    run = record(*scenario("begin_capture push=load copy_and_fill pop ticks=1 end_capture instantiate replay=4"))
    for table, size in (("copies", MIB), ("memsets", 2 * MIB)):
        rows = run.report.rows(f"select bytes, range_path, count(graph_node) from {table} group by 1, 2")
        assert rows == [(size, "load", 4)], table
    assert run.report.column("select nodes from graph_launches") == [3] * 4
    assert_whole(run)


@pytest.mark.parametrize("window", [[], ["--capture-api"]], ids=["throughout", "in_a_window"])
def test_a_whole_graph_as_one_event(record, window):
    steps = f"{CAPTURE} instantiate profiler_start {REPLAY} ticks=1 profiler_stop"
    run = record(*scenario(steps), options=["--graphs", "whole", *window])
    assert run.report.rows("select nodes, range_path, count(*) from graph_launches group by 1, 2") == [
        (None, "step", 10)
    ]
    assert launches(run.report) == {"tick": 1}
    assert_whole(run)


@pytest.mark.parametrize("graphs", ["nodes", "whole"])
def test_a_conditional_node_runs_as_it_does_unprofiled(record, graphs):
    run = record(*scenario("while_loop=25 instantiate replay=1 tocks=2 check"), options=["--graphs", graphs])
    assert (run.status, printed(run.stdout)) == (0, {"check": 27})
    assert launches(run.report, "graph is null") == {"tock": 2}


def test_a_graph_that_runs_on_after_its_window_is_kept(record):
    build = "spin=0 sync begin_capture spin=400 end_capture instantiate"
    steps = f"{build} push=wanted replay_without_waiting=3 pop sync"
    run = record(*scenario(steps), options=["--capture-range", "wanted"])
    assert launches_by_range(run.report) == {"wanted": 3}
    assert_whole(run)
