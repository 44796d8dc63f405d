"""Recording windows. Ticks are launched inside them and tocks outside."""

import pytest

from support.cuda import (
    MIB,
    assert_consistent,
    assert_kernels_follow_their_calls,
    assert_nothing_lost,
    assert_whole,
    driver_program,
    launches,
    launches_by_process,
    launches_by_range,
    printed,
    report_names,
    scenario,
)

pytestmark = pytest.mark.gpu


def test_cuda_profiler_start_and_stop(record):
    steps = "push=outer tocks=7 profiler_start ticks=20 profiler_stop tocks=9 pop check"
    run = record(*scenario(steps), options=["--capture-api"])
    assert printed(run.stdout) == {"check": 36}
    assert launches(run.report) == {"tick": 20}
    assert launches_by_range(run.report) == {"outer": 20}
    assert run.report.value("select count(*) from windows") == 1
    assert_whole(run)


def test_the_drivers_profiler_start_and_stop(record):
    run = record(*driver_program("profiler"), options=["--capture-api"])
    assert launches(run.report) == {"from_ptx": 20}
    assert_whole(run)


def test_profiler_start_and_stop_do_nothing_unless_asked(record):
    run = record(*scenario("tocks=7 profiler_start ticks=20 profiler_stop tocks=9"))
    assert launches(run.report) == {"tick": 20, "tock": 16}


@pytest.mark.parametrize("before", ["tocks=7", ""], ids=["after_cuda_started", "before_cuda_started"])
def test_a_named_range(record, before):
    steps = f"push=other {before} pop push=wanted ticks=20 pop tocks=9"
    run = record(*scenario(steps), options=["--capture-range", "wanted"])
    assert launches(run.report) == {"tick": 20}
    assert launches_by_range(run.report) == {"wanted": 20}
    assert_whole(run)


def test_work_launched_in_a_window_is_kept_though_it_ends_after(record):
    run = record(*scenario("spin=0 sync push=wanted spin=100 spin=100 pop sync"), options=["--capture-range", "wanted"])
    assert run.report.column("select end_ns - start_ns > 99e6 from kernels") == [1, 1]
    assert_whole(run)


def test_delay_and_duration(record):
    steps = "tocks=7 until=5500 ticks=20 until=7000 tocks=9 check"
    run = record(*scenario(steps), options=["--delay", "5s", "--duration", "1500ms"])
    assert printed(run.stdout) == {"check": 36}
    assert launches(run.report) == {"tick": 20}
    assert_whole(run)


def test_each_window_after_an_idle_gap_has_all_its_launches(warpglass, tmp_path):
    run = warpglass.record(
        *scenario("repeat=5,tocks=3,sleep=200,profiler_start,ticks=50,profiler_stop"), options=["--capture-api"]
    )
    assert run.status == 0
    names = report_names(tmp_path)
    assert names == ["run.2.wgr", "run.3.wgr", "run.4.wgr", "run.5.wgr", "run.wgr"]
    assert [launches(warpglass.report(name)) for name in names] == [{"tick": 50}] * 5
    together = warpglass.report(*names)
    assert_consistent(together)
    assert_kernels_follow_their_calls(together)


def test_windows_that_follow_at_once_stay_apart_and_stop_at_the_limit(warpglass, tmp_path):
    steps = " ".join(f"tocks=1 push=wanted ticks={n} pop" for n in (10, 20, 30))
    run = warpglass.record(*scenario(steps), options=["--capture-range", "wanted", "--max-windows", "2"])
    assert run.status == 0
    assert report_names(tmp_path) == ["run.2.wgr", "run.wgr"]
    assert [launches(warpglass.report(name)) for name in ("run.wgr", "run.2.wgr")] == [{"tick": 10}, {"tick": 20}]


def test_memory_held_before_the_window_counts_as_live(record):
    run = record(*scenario("hold=32 profiler_start hold=8 ticks=1 profiler_stop"), options=["--capture-api"])
    rows = run.report.rows(f"""
        select operation, bytes / {MIB} from allocations where bytes >= {MIB} and operation != 'released'
        order by start_ns""")
    assert rows == [("held", 32), ("allocate", 8)]
    assert run.report.value(f"select max(live_bytes) / {MIB} from allocations") == 40


def test_start_and_stop_reach_every_process_of_a_server(warpglass, tmp_path):
    def serve(ticks):
        return f"fork=tocks=7,await=a,ticks={ticks},await=b,tocks=5,await=c,ticks={2 * ticks},await=d,tocks=9"

    def release(gate, until):
        (tmp_path / gate).touch()
        server.expect(f"awaiting {until}", count=2)

    def window_around(gate, until):
        assert warpglass("start", server.pid).status == 0
        release(gate, until)
        stopped = warpglass("stop", server.pid)
        assert stopped.status == 0
        assert server.is_running()
        report = warpglass.report(stopped.stdout.strip())
        assert_nothing_lost(report)
        return report

    server = warpglass.start_record(*scenario(f"{serve(10)} {serve(30)} join"), options=["--paused"])
    server.expect("awaiting a", count=2)
    assert launches_by_process(window_around("a", until="b")) == [10, 30]
    release("b", until="c")
    assert launches_by_process(window_around("c", until="d")) == [20, 60]
    (tmp_path / "d").touch()
    assert server.wait().status == 0
    assert report_names(tmp_path) == ["run.2.wgr", "run.wgr"]


def test_duty_records_whole_slices_of_a_run(record, tmp_path):
    steps = "tocks=1 repeat=1000,push=round,ticks=10,pop,sleep=5 check"
    run = record(*scenario(steps), options=["--duty", "--duty-percent", "20"])
    assert printed(run.stdout) == {"check": 10_001}
    assert report_names(tmp_path) == ["run.wgr"]
    assert run.report.value("select count(*) from windows") >= 2
    assert 0 < launches(run.report).get("tick", 0) < 5000
    in_rounds_inside_windows = run.report.column("""
        select distinct (select count(*) from kernels where kernels.range = ranges.id)
        from ranges join windows on windows.start_ns <= ranges.start_ns and ranges.end_ns <= windows.end_ns""")
    assert in_rounds_inside_windows == [10]
    assert_whole(run)


@pytest.mark.parametrize("delay_ms", [1, 100, 200])
def test_windows_that_open_and_close_in_the_middle_of_calls(record, delay_ms):
    """The first also closes at some point of CUDA's start-up."""
    steps = "repeat=300,thread=ticks=50,thread=ticks=50,spin=5,sync,join check"
    options = ["--delay", f"{delay_ms}ms", "--duty-percent", "80"]
    run = record(*scenario(steps), options=options)
    assert printed(run.stdout) == {"check": 30_000}
    assert run.report.value("select count(*) from windows") >= 4
    launched, distinct = run.report.rows("select count(*), count(distinct correlation) from kernels")[0]
    assert launched == distinct > 0
    # Each of the three threads may be inside a launch as the first window opens. Then only the driver's call is seen,
    # or none.
    calls = dict(run.report.rows("select api, count(*) from api_calls where name like '%LaunchKernel' group by api"))
    assert launched - 3 <= calls["runtime"] <= sum(calls.values()) <= launched
    assert_nothing_lost(run.report)


def test_threads_that_launch_through_many_windows_lose_no_kernel(warpglass, tmp_path):
    windows = "repeat=100,profiler_start,sleep=3,profiler_stop,sleep=1"
    steps = f"tocks=1 thread=ticks=2000000000 thread=ticks=2000000000 sleep=50 {windows} sleep=600 _exit=0"
    run = warpglass.record(*scenario(steps), options=["-q", "--capture-api", "--max-windows", "100"])
    assert run.status == 0
    report = warpglass.report(*report_names(tmp_path))
    calls = report.value("select count(*) from api_calls where name like '%LaunchKernel'")
    assert launches(report)["tick"] >= calls > 1000
    assert report.value("select count(*) from notes where code = 'kernels_unreported'") == 0


def test_no_thread_loses_its_kernels_after_its_first_window(record):
    """Processes that share the GPU also stay long inside their launches."""
    launching = scenario("tocks=1 thread=ticks=50000 ticks=50000 join")
    run = record("sh", "-c", 10 * '"$@" & ' + "wait", "sh", *launching, options=["-q", "--duty-percent", "80"])
    assert run.report.value("select count(*) from windows") >= 3
    calls = run.report.value("select count(*) from api_calls where name like '%LaunchKernel'")
    assert sum(launches(run.report).values()) >= calls > 100_000
    assert_nothing_lost(run.report)
