"""Process trees, and every way for a process to end."""

import signal

import pytest

from support.cuda import (
    OVER_A_SECOND,
    assert_consistent,
    assert_nothing_lost,
    assert_whole,
    launches,
    launches_by_process,
    launches_by_range,
    printed,
    scenario,
)

pytestmark = pytest.mark.gpu

# Launches that one buffer of CUPTI's, held back by unfinished work, may take with it.
SMALL_BUFFER = 2000


def workers(how, ending):
    return " ".join(f"{how}=push=work,ticks={n}00,pop{ending}" for n in (1, 2, 3, 4)) + " join"


def assert_complete_as_far_as_it_says(report):
    """Each range launched a number of kernels that its name gives, so missing ones show."""
    short = report.query("""
        select * from (
          select name, end_ns, complete_ns, (select count(*) from kernels where kernels.range = ranges.id) as kernels
          from (select process, complete_ns from processes) join ranges using (process))
        where kernels != cast(name as integer) and (complete_ns is null or end_ns < complete_ns) limit 5""")
    assert short == []


@pytest.mark.parametrize("how", ["fork", "spawn"])
def test_workers_that_exit(record, how):
    run = record(*scenario(f"push=parent {workers(how, '')} pop"))
    assert launches_by_process(run.report) == [100, 200, 300, 400]
    assert run.report.value("select count(distinct pid) from processes") == 5
    assert_whole(run)


@pytest.mark.parametrize("how", ["fork", "spawn"])
def test_workers_that_leave_by_underscore_exit(record, how):
    run = record(*scenario(workers(how, f",{OVER_A_SECOND},_exit=0")))
    assert run.status == 0
    assert launches_by_process(run.report) == [100, 200, 300, 400]
    assert launches_by_range(run.report) == {"work": 1000}
    assert_consistent(run.report)


def test_a_worker_that_leaves_at_once_is_whole_or_says_how_far_it_is(record):
    run = record(*scenario(f"fork=push=50,ticks=50,pop,{OVER_A_SECOND},push=100,ticks=100,pop,_exit=0 join _exit=3"))
    assert run.status == 3
    assert launches_by_range(run.report).get("50") == 50
    assert_complete_as_far_as_it_says(run.report)
    assert launches(run.report) == {"tick": 150} or "complete up to" in run.stderr


def test_a_child_forked_after_cuda_started_disturbs_nothing(record):
    run = record(*scenario("ticks=10 fork=push=child,pop fork=_exit=0 join tocks=20 check"))
    assert printed(run.stdout) == {"check": 30}
    assert launches(run.report) == {"tick": 10, "tock": 20}
    assert launches_by_process(run.report) == [30]
    assert run.report.value("select count(*) from ranges where process not in (select process from kernels)") == 1
    assert_whole(run)


def test_exec_starts_a_new_process_row(record):
    run = record(*scenario(f"ticks=10 {OVER_A_SECOND} exec=tocks=20"))
    assert run.status == 0
    rows = run.report.rows("""
        select ending, count(*) from kernels join processes using (process) group by process order by 2""")
    assert rows == [("exec", 10), ("exit", 20)]
    assert run.report.value("select count(distinct pid) from processes") == 1
    assert_consistent(run.report)


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL], ids=lambda number: number.name)
def test_a_crash_keeps_what_is_a_second_old(record, number):
    run = record(*scenario(f"push=1000 ticks=1000 pop {OVER_A_SECOND} push=10 tocks=10 pop raise={number:d}"))
    assert run.status == -number
    assert launches(run.report, "range_path = '1000'") == {"tick": 1000}
    process = run.report.row("select ending, complete_ns from processes")
    assert process["ending"] == "abrupt"
    assert process["complete_ns"] > run.report.value("select end_ns from ranges where name = '1000'")
    assert_complete_as_far_as_it_says(run.report)
    assert "complete up to" in run.stderr


def test_a_kill_with_a_long_queue_pending_loses_one_small_buffer(record):
    finished = "repeat=200,push=100,ticks=100,pop"
    queued = "repeat=400,push=1,spin=10,pop"
    run = record(*scenario(f"spin=0 {finished} {queued} sleep=1500 raise={signal.SIGKILL:d}"))
    assert run.status == -signal.SIGKILL
    assert launches(run.report).get("tick", 0) >= 20_000 - SMALL_BUFFER
    assert run.report.value("select count(*) from ranges") == 600
    assert_complete_as_far_as_it_says(run.report)
    vouched_for = "select count(*) from ranges where name = '100' and end_ns < (select complete_ns from processes)"
    assert run.report.value(vouched_for) * 100 >= 20_000 - 2 * SMALL_BUFFER


def interrupt(process, number):
    """As a terminal sends Ctrl-C, or as a scheduler sends SIGTERM."""
    if number == signal.SIGINT:
        process.signal_group(number)
    else:
        process.signal(number)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_program_that_handles_an_interrupt_leaves_a_whole_report(warpglass, number):
    process = warpglass.start_record(*scenario("ticks=100 await_signal tocks=5"))
    process.expect("awaiting a signal")
    interrupt(process, number)
    result = process.wait()
    assert (result.status, printed(result.stdout)) == (0, {"caught": number})
    assert launches(warpglass.report()) == {"tick": 100, "tock": 5}
    assert_nothing_lost(warpglass.report())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_program_that_dies_of_an_interrupt_leaves_a_whole_report(warpglass, number):
    process = warpglass.start_record(*scenario("ticks=100 await=never"))
    process.expect("awaiting never")
    interrupt(process, number)
    assert process.wait().status == -number
    assert launches(warpglass.report()) == {"tick": 100}
    assert warpglass.report().value("select signal from recordings") == number
    assert_nothing_lost(warpglass.report())


def test_closing_every_descriptor(record):
    run = record(*scenario("push=outer close_descriptors ticks=20000 pop"))
    assert launches_by_range(run.report) == {"outer": 20_000}
    assert_whole(run)


def test_sigwait_gets_its_signal(record):
    run = record(*scenario("push=outer block_sigusr1 ticks=10 sigwait pop"))
    assert printed(run.stdout) == {"caught": signal.SIGUSR1}
    assert launches_by_range(run.report) == {"outer": 10}
    assert_whole(run)


def test_a_file_size_limit_on_the_program(record):
    run = record("sh", "-c", 'ulimit -f 8 && exec "$@"', "sh", *scenario("push=outer ticks=20000 pop check"))
    assert printed(run.stdout) == {"check": 20_000}
    assert launches_by_range(run.report) == {"outer": 20_000}
    assert_whole(run)
