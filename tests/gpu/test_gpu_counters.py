"""Hardware counters on a real GPU: known answers, estimates, and programs that measuring must not harm."""

import json
import sys

import pytest

from support.cuda import MIB, TRAIN, assert_whole, launches, printed, scenario, workload
from support.gpu import needs_package
from support.paths import built

pytestmark = [pytest.mark.gpu, pytest.mark.exclusive]

INSTRUCTIONS = "smsp__inst_executed.sum"
READ, WRITTEN = "dram__bytes_read.sum", "dram__bytes_write.sum"
SEVERAL_PASSES = ["--metrics", f"flop_count_sp,{READ},{WRITTEN},lts__t_sector_hit_rate.pct"]


def mean(report, kernel, metric):
    return report.value(f"select mean from kernel_metrics where name like '{kernel}%' and metric = '{metric}'")


def methods(report, kernel=""):
    return set(report.column(f"select method from measurements where name like '{kernel}%'"))


def notes(report):
    return set(report.column("select code from notes"))


def measured_ordinals(report):
    return report.column("""
        select n from (select id, row_number() over (order by start_ns) as n from kernels)
        where id in (select kernel from measurements) order by n""")


def assert_measured_like_the_rest(run):
    """A measured launch is in the timeline once, in the same class as the launches of its shape that were traced."""
    assert_whole(run)
    assert not run.report.rows("""
        select name from kernels group by name, grid_x, grid_y, grid_z, block_x, block_y, block_z, dynamic_shared_bytes
        having count(distinct class) > 1""")
    assert not run.report.rows("""
        select m.name from measurements m left join kernels k on k.id = m.kernel
        where m.kernel is not null and (k.class is not m.class or k.measured is null)""")


def test_matmul_counts_exactly_its_operations(record):
    run = record(*workload("matmul", 30), options=["--counters=sol", "--metrics", "flop_count_sp,inst_fp_32"])
    assert printed(run.stdout)["check"] == 2048
    assert launches(run.report) == {"fill": 2, "matmul_tiled": 30}
    assert mean(run.report, "matmul_tiled", "flop_count_sp") == 2 * 4096**3
    assert run.report.value("select min(sm_clock_hz) from measurements") > 200e6
    assert run.report.path.stat().st_size < 50_000
    assert_measured_like_the_rest(run)


@pytest.mark.parametrize(
    ("options", "method"),
    [(["--counters"], "single"), (SEVERAL_PASSES, "replay"), ([*SEVERAL_PASSES, "--cache", "warm"], "spread")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_saxpy_moves_its_bytes_and_keeps_its_result(record, options, method):
    run = record(*workload("stream", 200), options=options)
    assert printed(run.stdout)["check"] == 400
    assert launches(run.report) == {"fill": 1, "saxpy": 200}
    assert method in methods(run.report, "saxpy")
    assert mean(run.report, "saxpy", READ) / 2**26 == pytest.approx(8, rel=0.05)
    assert mean(run.report, "saxpy", WRITTEN) / 2**26 == pytest.approx(4, rel=0.05)
    if method != "single":
        assert mean(run.report, "saxpy", "flop_count_sp") == 2 * 2**26
    assert_measured_like_the_rest(run)


@pytest.mark.parametrize("program", ["bfs", pytest.param("train", marks=needs_package("torch"))])
def test_estimated_instructions_are_within_5_percent_of_the_exact_total(warpglass, program):
    command = workload("bfs", 256) if program == "bfs" else [sys.executable, TRAIN, 10]
    injection = {"CUDA_INJECTION64_PATH": str(built("tests/programs/libexact_instructions.so"))}
    exact = printed(warpglass.start_program(*command, env=injection).wait(120).stdout)
    run = warpglass.record(*command, options=["--counters"], timeout=120)
    assert printed(run.stdout)["check"] == exact["check"]
    assert run.report.value("select count(*) from kernels") == exact["exact_launches"]
    total = run.report.value(f"select sum(total) from kernel_metrics where metric = '{INSTRUCTIONS}'")
    print(f"{program}: estimated over exact {total / exact['exact_instructions']:.4f}")
    assert total == pytest.approx(exact["exact_instructions"], rel=0.05)
    assert not run.report.rows("select name from kernels where class not in (select class from kernel_metrics)")
    assert_measured_like_the_rest(run)


@pytest.mark.parametrize(
    ("options", "ordinals"),
    [
        (["--launch-skip", 2, "--launch-count", 3], [3, 4, 5]),
        (["--kernel", "^tock", "--launch-count", 1], [5]),
        (["--nth", 2], [2, 6]),
        (["--every-launch", "--in-range", "inner", "--exclude-kernel", "tock"], [9, 10]),
    ],
    ids=["skip_count", "kernel", "nth", "range"],
)
def test_selection_is_exact(record, options, ordinals):
    run = record(*scenario("ticks=4 tocks=3 push=inner tocks=1 ticks=2 pop ticks=2"), options=["--counters", *options])
    assert measured_ordinals(run.report) == ordinals


def test_a_cold_cache_is_cold_and_a_warm_one_warm(record):
    read = {}
    for cache in ("cold", "warm"):
        run = record(*scenario("add_ones=40"), options=[*SEVERAL_PASSES, "--cache", cache, "--launch-skip", 3])
        assert printed(run.stdout)["sum"] == 40
        assert run.report.column("select distinct cache from measurements") == [cache]
        assert run.report.value("select count(*) from allocations where bytes > 20e6") == 0
        read[cache] = mean(run.report, "add_one", READ)
    assert read["cold"] == pytest.approx(16 * MIB, rel=0.05)
    assert read["warm"] < 8 * MIB


@pytest.mark.parametrize("options", [["--counters"], SEVERAL_PASSES], ids=["one_pass", "replay"])
def test_kernels_in_a_graph_are_measured_one_by_one(record, options):
    steps = "add_ones=0 begin_capture push=captured ticks=3 add_ones=2 tocks=1 pop end_capture instantiate replay=50"
    run = record(*scenario(f"{steps} check add_ones=0"), options=options)
    assert (printed(run.stdout)["check"], printed(run.stdout)["sum"]) == (200, 100)
    assert launches(run.report, "graph is not null and range_path = 'captured'") == {
        "tick": 150,
        "add_one": 100,
        "tock": 50,
    }
    assert run.report.rows("select count(*), min(nodes), max(nodes) from graph_launches") == [(50, 6, 6)]
    assert mean(run.report, "add_one", INSTRUCTIONS) > 1000 * mean(run.report, "tick", INSTRUCTIONS) > 0
    assert_measured_like_the_rest(run)


def test_a_graph_with_a_child_is_measured_as_a_whole(record):
    run = record(*scenario("begin_capture ticks=2 end_capture nest instantiate replay=4 check"), options=["--counters"])
    assert printed(run.stdout)["check"] == 8
    assert mean(run.report, "graph ", INSTRUCTIONS) > 0
    assert run.report.value("select count(*) from graph_launches") == 4
    assert "graph_measured_whole" in notes(run.report)


def test_replay_repeats_no_output_and_no_write_to_the_host(record):
    run = record(*scenario("add_one_pinned greetings=30"), options=SEVERAL_PASSES)
    assert printed(run.stdout)["pinned"] == 1
    assert run.stdout.count("hello from the GPU") == 30
    assert methods(run.report, "add_one") == {"replay"}
    assert "replay" not in methods(run.report, "greet")


@pytest.mark.parametrize("hazard", ["idle_thread add_one_pinned", "share_memory"])
def test_memory_that_others_can_write_is_never_restored(record, hazard):
    run = record(*scenario(f"{hazard} add_ones=60"), options=SEVERAL_PASSES)
    assert printed(run.stdout)["sum"] == 60
    assert "replay" not in methods(run.report)
    assert "spread" in methods(run.report)
    assert "not_replayed" in notes(run.report)
    assert_measured_like_the_rest(run)


def test_kernels_that_wait_for_each_other_are_named_and_let_go(record):
    run = record(*scenario("mutual_wait ticks=3 check"), options=["--counters", "--watchdog", "1s"], timeout=30)
    assert (run.status, printed(run.stdout)["check"]) == (0, 3)
    assert "--exclude-kernel wait_for_other" in run.stderr
    assert launches(run.report) == {"wait_for_other": 2, "tick": 3}


def test_the_watchdog_saves_the_report_of_a_stuck_program_and_ends_it(record):
    options = ["--counters", "--replay", "never", "--watchdog", "500ms"]
    run = record(*scenario("ticks=3 mutual_wait"), options=options, timeout=30)
    assert run.status != 0
    assert "--exclude-kernel wait_for_other" in run.stderr
    assert mean(run.report, "tick", INSTRUCTIONS) > 0


def test_other_threads_stay_out_of_a_measurement(record):
    run = record(*scenario("thread=tocks=3000 thread=ticks=3000 add_ones=30 join check"), options=SEVERAL_PASSES)
    assert (printed(run.stdout)["check"], printed(run.stdout)["sum"]) == (6000, 30)
    assert run.report.column(
        f"select count(distinct value) from launch_metrics where metric = '{INSTRUCTIONS}' group by class"
    ) == [1, 1, 1]
    assert launches(run.report) == {"tick": 3000, "tock": 3000, "add_one": 30}


def test_counters_held_by_another_process_leave_the_timeline(warpglass, tmp_path):
    holder = warpglass.start_record(*scenario("ticks=1 await=done"), options=["--gpu-metrics"], output="holder")
    holder.expect("awaiting")
    run = warpglass.record(*scenario("ticks=20 check"), options=["--counters"])
    (tmp_path / "done").touch()
    assert (run.status, printed(run.stdout)["check"], launches(run.report)) == (0, 20, {"tick": 20})
    assert run.stderr.count("another process held") == 1
    assert holder.wait().status == 0


def test_each_window_and_each_context_gets_its_own_counters(warpglass):
    steps = "profiler_start ticks=5 profiler_stop tocks=5 reset profiler_start ticks=5 profiler_stop"
    assert warpglass.record(*scenario(steps), options=["--counters", "--capture-api"]).status == 0
    for name in ("run.wgr", "run.2.wgr"):
        assert warpglass.report(name).rows("select distinct name, launches from kernel_metrics") == [("tick()", 5)]


def test_sampled_dram_bytes_match_the_arithmetic(record, warpglass):
    run = record(*workload("stream", 2000), options=["--gpu-metrics"])
    assert printed(run.stdout)["check"] == 4000
    sampled = run.report.row("""
        select sum(dram_read_bytes) as read, sum(dram_write_bytes) as written,
               1.0 * sum(sm_active_ns) / sum(end_ns - start_ns) as active
        from gpu_metrics where end_ns > (select min(start_ns) from kernels where name like 'saxpy%')
                         and start_ns < (select max(end_ns) from kernels)""")
    assert sampled["read"] == pytest.approx(2000 * 8 * 2**26, rel=0.01)
    assert sampled["written"] == pytest.approx(2000 * 4 * 2**26, rel=0.01)
    assert sampled["active"] > 0.9
    (saxpy,) = json.loads(warpglass("stats", "run.wgr", "--name", "saxpy", "--format", "json").stdout)["gpu_metrics"]
    assert saxpy["dram_read_bytes"] == pytest.approx(2000 * 8 * 2**26, rel=0.01)
    assert_whole(run)


@pytest.mark.parametrize("options", [["--counters", "--gpu-metrics"], SEVERAL_PASSES], ids=["all", "passes"])
def test_counters_samples_and_source_take_turns(record, options):
    run = record(*workload("matmul", 120), options=[*options, "--source", "--budget", "2.5s"])
    assert printed(run.stdout)["check"] == 2048
    assert launches(run.report) == {"fill": 2, "matmul_tiled": 120}
    assert mean(run.report, "matmul_tiled", INSTRUCTIONS) > 0
    flops = run.report.column("select value from launch_metrics where name like 'matmul%' and metric = 'flop_count_sp'")
    assert set(flops) == (set() if "--counters" in options else {2 * 4096**3})
    assert run.report.value("select count(*) > 0 from gpu_metrics") == ("--gpu-metrics" in options)
    assert run.report.value("select 1.0 * sum(non_user) / sum(samples) from pc_sampling") < 0.1
    assert_whole(run)
