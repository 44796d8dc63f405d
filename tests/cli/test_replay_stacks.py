"""--stacks, with the real collector and a stand-in for the GPU."""

from standin.replay import needs_standin, replay
from support.stacks import stack_times

pytestmark = needs_standin


def test_work_has_its_calls_stack_without_the_profilers_frames(warpglass):
    report = replay(warpglass, "play=launches", ["--stacks"]).report
    pairs = report.rows("""
        select distinct kernels.stack is not null, kernels.stack = calls.stack from kernels
        join api_calls calls using (process, correlation) where not nested""")
    assert pairs == [(1, 1)]
    assert report.column("select distinct kind from locations") == ["native"]
    times = stack_times(report, "gpu_stacks")
    assert all(";main;" in stack for stack in times)
    work = "select sum(end_ns - start_ns) from (select start_ns, end_ns from kernels union all {} union all {})"
    total = report.value(work.format(*(f"select start_ns, end_ns from {table}" for table in ("copies", "memsets"))))
    assert sum(times.values()) == sum(row["total_ns"] for row in report.stats()["gpu_lines"]) == total


def test_a_graphs_kernels_have_the_stack_of_their_capture(warpglass):
    report = replay(warpglass, "play=graph", ["--stacks"]).report
    launched = set(report.column("select stack from graph_launches"))
    captured = set(report.column("select stack from kernels where graph is not null"))
    assert None not in launched | captured
    assert captured and launched and not launched & captured


def test_there_are_no_stacks_unless_asked_for(warpglass):
    report = replay(warpglass, "play=launches").report
    assert report.value("select (select count(stack) from kernels) + (select count(*) from stacks)") == 0
