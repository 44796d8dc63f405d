"""Kernel launches, the calls behind them, and the devices that they ran on."""

import re

import pytest

from support.cuda import (
    assert_kernels_follow_their_calls,
    assert_whole,
    driver_program,
    launches,
    launches_by_range,
    printed,
    scenario,
)

pytestmark = pytest.mark.gpu


def test_launch_configuration_and_names(record):
    run = record(*scenario("shaped_launches"))
    staged, unmangled = run.report.query("select * from kernels order by start_ns")
    expected = {
        "name": "void shapes::staged<float, 64>(float)",
        "mangled_name": "_ZN6shapes6stagedIfLi64EEEvT_",
        **{"grid_x": 2, "grid_y": 3, "grid_z": 4},
        **{"block_x": 8, "block_y": 4, "block_z": 2},
        "shared_bytes": 256 + 1024,
        "dynamic_shared_bytes": 1024,
        "cluster_x": 0,
        "cooperative": 0,
        "graph": None,
    }
    assert {column: staged[column] for column in expected} == expected
    assert (unmangled["name"], unmangled["mangled_name"]) == ("unmangled", None)
    assert staged["class"] != unmangled["class"]
    compiled = printed(run.stdout)["registers"]
    assert staged["registers"] in (compiled, max(compiled, 16)), "the driver gives a thread at least 16"
    assert_whole(run)


def test_cooperative_and_cluster_launches(record):
    run = record(*scenario("cluster_launch cooperative_launch"))
    rows = run.report.rows("select cooperative, grid_x, cluster_x, cluster_y, cluster_z from kernels order by start_ns")
    assert rows == [(0, 8, 4, 2, 1)] * int(printed(run.stdout)["clusters"]) + [(1, 4, 0, 0, 0)]
    assert_whole(run)


def test_a_refused_launch_is_a_failed_call_and_no_kernel(record):
    run = record(*scenario("ticks=1 refused_launch"))
    results = run.report.column("select result from api_calls where name = 'cudaLaunchKernel' order by start_ns")
    assert results == [0, printed(run.stdout)["refused"]]
    assert launches(run.report) == {"tick": 1}
    assert_whole(run)


def test_rounds_after_idle_gaps_lose_no_launch(record):
    run = record(*scenario("repeat=8,push=round,ticks=50,pop,sleep=300"))
    assert run.report.column("select count(*) from kernels group by range") == [50] * 8
    assert_whole(run)
    assert_kernels_follow_their_calls(run.report)


def test_work_is_attributed_to_the_ranges_that_launched_it(record):
    run = record(*scenario("ticks=1 push=outer ticks=2 push=inner ticks=3 pop ticks=4 pop"))
    assert launches_by_range(run.report) == {None: 1, "outer": 6, "outer/inner": 3}
    projected = run.report.rows("select name, operations, start_ns, end_ns, busy_ns from gpu_ranges order by start_ns")
    assert projected == run.report.rows("""
        select ranges.name, count(*), min(kernels.start_ns), max(kernels.end_ns), sum(kernels.end_ns - kernels.start_ns)
        from ranges join kernels on instr(kernels.range_path, ranges.name) group by 1 order by 3""")
    assert_whole(run)


def test_each_thread_has_its_own_ranges(record):
    threads = " ".join(f"thread=push=t{n},ticks={n}000,pop" for n in (1, 2, 3, 4))
    run = record(*scenario(f"{threads} join check"))
    assert printed(run.stdout) == {"check": 10_000}
    assert launches_by_range(run.report) == {"t1": 1000, "t2": 2000, "t3": 3000, "t4": 4000}
    by_thread = "select count(*) from api_calls where name = 'cudaLaunchKernel' group by thread order by 1"
    assert run.report.column(by_thread) == [1000, 2000, 3000, 4000]
    assert_whole(run)


def test_driver_api_program_with_two_contexts(record):
    run = record(*driver_program("contexts"))
    assert printed(run.stdout) == {"check": 7}
    by_context = run.report.rows("select name, count(*) from kernels group by context, name order by 2")
    assert by_context == [("from_ptx", 10), ("from_ptx", 20)]
    calls = run.report.rows("select api, nested, count(*) from api_calls where name = 'cuLaunchKernel' group by 1, 2")
    assert calls == [("driver", 0, 30)]
    assert run.report.rows("select bytes, value from memsets") == [(400, 7)]
    assert run.report.rows("select direction, bytes from copies") == [("DtoH", 400)]
    assert run.report.value("select count(*) from api_calls where name like 'cuMemcpyDtoH'") == 1
    assert run.report.value("select count(*) from module_loads") > 0
    assert_whole(run)


def test_work_before_and_after_a_device_reset(record):
    run = record(*scenario("ticks=10 reset tocks=20 check reset"))
    assert printed(run.stdout) == {"check": 20}
    assert launches(run.report) == {"tick": 10, "tock": 20}
    assert_whole(run)


def test_work_still_running_at_exit_is_recorded_or_reported(record):
    run = record(*scenario("ticks=10 spin=200"))
    assert run.status == 0
    assert launches(run.report, "name like 'tick%'") == {"tick": 10}
    timed = run.report.value("select count(*) from kernels where name like 'spin%' and end_ns - start_ns > 190e6")
    reported = run.report.value("""
        select (select count(*) from notes where incomplete) + (select count(complete_ns) from processes)""")
    assert timed == 1 or reported > 0


@pytest.mark.parametrize(("options", "queries"), [([], 0), (["--trace", "all"], 1)], ids=["default", "all"])
def test_calls_that_only_ask_are_traced_on_request(record, options, queries):
    run = record(*scenario("ticks=5 check"), options=options)
    calls = dict(run.report.rows("select name, count(*) from api_calls where nested is not 1 group by name"))
    expected = {"cudaLaunchKernel": 5, "cudaDeviceSynchronize": 1, "cudaMemcpyFromSymbol": 1}
    assert {name: calls.get(name) for name in expected} == expected
    assert calls.get("cudaGetLastError", 0) == queries
    assert not [name for name in calls if re.search(r"_v\d+$", name)]
    assert_whole(run)


def test_device_properties_versions_and_usage(record):
    run = record(*scenario("describe_device ticks=1"))
    device = run.report.row("select * from devices where device in (select device from kernels)")
    expected = printed(run.stdout) | {"name": run.stdout.splitlines()[-1]}
    assert {column: device[column] for column in expected} == expected
    assert device["peak_memory_bytes_per_s"] == device["memory_clock_khz"] * 2000 * device["memory_bus_bits"] // 8
    assert [column for column, value in device.items() if value is None] == []
    process = run.report.row("select * from processes")
    assert re.fullmatch(r"\d+\.\d+", process["driver_version"]), process
    assert re.match(r"\d+\.\d+", process["cupti_version"]), process
    assert process["max_rss_bytes"] > 10e6
    assert process["ending"] == "exit"
    assert run.report.value("select count(*) from overhead where cause = 'setup'") > 0


def test_clocks_power_and_temperature_are_sampled(record):
    run = record(*scenario("ticks=1 sleep=1000"), options=["--sample-interval", "20ms"])
    samples = run.report.row("""
        select count(*) as samples, min(sm_clock_mhz) as sm_mhz, min(memory_clock_mhz) as memory_mhz,
               min(power_mw) as power_mw, max(temperature_c) as celsius, max(memory_used_bytes) as used
        from gpu_samples where device in (select device from kernels)""")
    assert samples["samples"] >= 5, samples
    assert 100 <= samples["sm_mhz"] <= 4000, samples
    assert 100 <= samples["memory_mhz"] <= 20_000, samples
    assert 1000 <= samples["power_mw"] <= 2_000_000, samples
    assert 5 <= samples["celsius"] <= 110, samples
    assert samples["used"] > 10e6, samples


def test_doctor_finds_the_gpu_and_cupti(warpglass):
    name = warpglass.start_program(*scenario("describe_device")).wait().stdout.splitlines()[-1]
    doctor = warpglass("doctor")
    assert name in doctor.stdout
    assert "libcupti" in doctor.stdout
    assert doctor.status == 0
