"""What the collector does when CUPTI loses records, holds them back, or is not to be had."""

import signal

import pytest

from standin.replay import CUPTI_13, capture_text, needs_standin, replay, toy_threads
from support.cuda import assert_consistent, assert_whole, launches, launches_by_range, printed

pytestmark = needs_standin

BY_RANGE = {"outer": 16, "outer/inner": 20}


def the_note(run):
    """The report's only note, which `record` must also have printed."""
    note = run.report.row("select message, incomplete, lost from notes")
    assert note["message"] in run.stderr
    return note


def test_correlation_ids_that_wrap_keep_their_order_and_their_calls(warpglass):
    calls = [line.split() for line in capture_text("launches").splitlines() if line.startswith("enter")]
    ids = [int(words[4]) for words in calls if "cudaLaunchKernel" in words[6]]
    run = replay(warpglass, f"shift_correlations={2**32 - ids[len(ids) // 2]} play=launches")
    correlations = run.report.column("select correlation from kernels order by start_ns")
    assert correlations == sorted(set(correlations))
    assert launches_by_range(run.report) == BY_RANGE
    assert_whole(run)


@pytest.mark.parametrize("fault", ["drop", "untimed", "omit"])
def test_lost_records_are_counted_in_every_output(warpglass, fault):
    run = replay(warpglass, f"{fault}=5 play=launches")
    assert launches(run.report) == {"tock": 11, "tick": 20}
    note = the_note(run)
    assert (note["incomplete"], note["lost"]) == (1, 5)
    for command in (["stats", run.report.path], ["query", run.report.path, "select 1"]):
        assert "5 records lost" in warpglass(*command).stderr
    assert_consistent(run.report)


def test_a_kernel_that_cupti_omits_counts_once_with_both_of_its_calls(warpglass):
    run = replay(warpglass, "omit=5 play=launches", ["--trace", "cuda,api"])
    assert run.report.rows("select code, lost from notes") == [("kernels_unreported", 5)]


def test_a_buffer_held_back_until_a_kill_bounds_what_is_complete(warpglass):
    run = replay(warpglass, f"play=launches sleep=1100 hang=1 play=overlap sleep=1100 raise={signal.SIGKILL:d}")
    assert run.status == -signal.SIGKILL
    assert launches(run.report, "name not like 'saxpy%'") == {"tock": 16, "tick": 20}
    assert 0 < launches(run.report).get("saxpy", 0) < 81, "later buffers must get past the one that is held"
    first_ended, second_began = run.report.column("""
        select iif(name = 'outer', end_ns, start_ns) from ranges where name in ('outer', 'overlap') order by 1""")
    assert first_ended < run.report.value("select complete_ns from processes") < second_began
    assert "complete up to" in run.stderr


def test_a_kernel_that_never_finishes_is_counted_at_exit(warpglass):
    run = replay(warpglass, "hang=1 play=launches")
    assert run.status == 0
    assert launches(run.report) == {"tock": 15, "tick": 20}
    assert the_note(run)["lost"] == 1


def test_a_refused_subscription_names_the_holder(warpglass):
    run = replay(warpglass, f"subscribe={CUPTI_13} play=launches")
    assert (run.status, printed(run.stdout)) == (0, {"subscribe_status": 0})
    note = the_note(run)
    assert "Rival" in note["message"]
    assert note["incomplete"] == 1
    assert launches(run.report) == {}
    assert run.report.column("select name from ranges order by start_ns") == ["outer", "inner"]


def test_a_later_rival_gets_cupti_and_what_came_before_is_kept(warpglass):
    run = replay(warpglass, f"play=launches subscribe={CUPTI_13} play=overlap")
    assert printed(run.stdout) == {"subscribe_status": 0}
    assert "Warpglass lost" in the_note(run)["message"]
    assert "--trace nvtx" in the_note(run)["message"]
    assert launches_by_range(run.report) == BY_RANGE
    assert run.report.value("select count(*) from ranges where name = 'overlap'") == 1


def test_tracing_nvtx_alone_leaves_cupti_to_the_program(warpglass):
    run = replay(warpglass, f"play=launches subscribe={CUPTI_13}", ["--trace", "nvtx"])
    assert printed(run.stdout) == {"subscribe_status": 0}
    assert run.report.rows("select message from notes") == []


def test_without_cupti_the_program_runs_and_its_ranges_are_kept(warpglass, tmp_path):
    run = replay(warpglass, "play=launches", env={"WARPGLASS_CUPTI": tmp_path / "absent.so"})
    assert run.status == 0
    note = the_note(run)
    assert "absent.so" in note["message"]
    assert note["incomplete"] == 1
    assert run.report.column("select name from ranges order by start_ns") == ["outer", "inner"]


def test_records_dropped_after_the_last_buffer_are_counted(warpglass):
    run = replay(warpglass, "play=launches starve=5")
    assert launches_by_range(run.report) == BY_RANGE
    assert the_note(run)["lost"] == 5


def test_the_loss_of_records_behind_an_invalid_one_is_told(warpglass):
    run = replay(warpglass, "invalid=1 play=launches")
    assert sum(launches(run.report).values()) < 35
    # If that was all the work, another note says that there was none.
    assert run.report.column("select incomplete from notes where message like '%cuptiActivityGetNextRecord%'") == [1]


def test_a_last_flush_that_fails_is_not_blamed_on_another_profiler(warpglass):
    run = replay(warpglass, "play=launches fail_flushes=999 play=launches")
    assert run.report.column("select code from notes where code like 'cupti%'") == ["cupti_failed"]
    assert "cuptiActivityFlushAll gave error 999" in run.stderr


def test_after_a_fatal_error_cupti_is_left_alone(warpglass):
    run = replay(warpglass, "play=launches fatal=999 play=overlap sleep=300")
    assert (run.status, run.stdout) == (0, "")
    assert launches_by_range(run.report) == BY_RANGE
    assert "CUPTI gave error 999" in run.stderr
    second_began = run.report.value("select start_ns from ranges where name = 'overlap'")
    assert run.report.value("select complete_ns from processes") < second_began


@pytest.mark.parametrize(
    "steps", ["block_ms=1 thread=ticks=700 ticks=700", "block_ms=19 ticks=150"], ids=["short", "long"]
)
def test_a_launch_that_is_blocked_as_a_window_closes_keeps_its_kernel(warpglass, steps):
    run = toy_threads(warpglass, f"{steps} join", ["--duty-percent", "80"])
    assert (run.status, run.stdout) == (0, "")  # the toy says if tracing ends inside a launch
    assert run.report.value("select count(*) from windows") >= 2
    lacking = "select count(*) from api_calls where correlation not in (select correlation from kernels)"
    assert run.report.value(lacking) == 0
    assert run.report.column("select code from notes") == []
