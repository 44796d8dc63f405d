"""--cpu finds planted time, with perf events and with the timer, and leaves the program unharmed."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.nvtx import only_message, program, record_nvtx
from support.stacks import marked_line, note_codes, stack_times, time_in

PROGRAMS = Path(__file__).parent / "programs"
SNAKES = PROGRAMS / "snakes.py"
MS = 1_000_000

# More interpreters to try, separated by colons.
PYTHONS = [sys.executable, *filter(None, os.environ.get("WARPGLASS_TEST_PYTHONS", "").split(":"))]
HAZARDS = [
    "allocating",
    "forking",
    "crowded",
    "sleeping",
    "own_signals",
    "waiting_for_signals",
    "unloading",
    "cancelling",
    "coroutine",
]


def sample(warpglass, *command, options=(), env=None):
    run = record_nvtx(warpglass, *command, options=["--cpu", *options], env=env)
    assert run.status == 0, run.stderr
    assert not run.report.column("select message from notes where incomplete")
    return run.report


@pytest.fixture(params=["perf", "timer", "old kernel's timer"])
def launcher(request):
    """What to put before a command, to have it sampled in that way."""
    old_kernel = ["setarch", platform.machine(), "--uname-2.6"] if "old" in request.param else []
    return [] if request.param == "perf" else [program("without_perf"), *old_kernel]


def about(ms):
    return pytest.approx(ms * MS, rel=0.6)  # a virtual machine can count its own stalls as CPU time


def test_time_lands_on_its_functions_threads_and_ranges(warpglass, launcher):
    report = sample(warpglass, *launcher, program("workers"), "threads")
    times = stack_times(report, "cpu_stacks")
    assert time_in(times, ";main;run_scenario;threads;heavy;spin") == about(200)
    assert time_in(times, ";deaf_worker;light;spin") == about(100)
    assert report.value("select sum(cpu_ns) from cpu_samples where range_path = 'working'") == about(200)
    named = "select sum(cpu_ns) from cpu_samples join threads using (process, thread) where name = 'deaf'"
    assert report.value(named) == about(100)
    assert not launcher or "cpu_timer" in note_codes(report)


@pytest.fixture
def without_libdw(tmp_path):
    """An environment in which libdw.so.1 has none of its functions."""
    (tmp_path / "libdw.so.1").symlink_to(program("libplugin.so"))
    return {"LD_LIBRARY_PATH": tmp_path}


@pytest.mark.parametrize("reader", ["libdw", "addr2line"])
def test_lines_and_inlined_functions(warpglass, without_libdw, reader):
    report = sample(warpglass, program("workers"), "threads", env=without_libdw if reader == "addr2line" else None)
    top = report.stats("cpu")["cpu"][0]
    assert (top["function"], top["place"]) == ("count_to", "workers")
    places = set(report.rows("select function, file, line from locations"))
    assert ("count_to", str(PROGRAMS / "spin.h"), marked_line(PROGRAMS / "spin.h", "count")) in places
    assert ("threads", str(PROGRAMS / "workers.c"), marked_line(PROGRAMS / "workers.c", "heavy")) in places


def test_without_libdw_and_addr2line_functions_keep_their_names(warpglass, without_libdw):
    report = sample(warpglass, program("workers"), "child", env={**without_libdw, "PATH": "/absent"})
    assert "addr2line" in report.value("select message from notes where code = 'debug_info_unread'")
    assert time_in(stack_times(report, "cpu_stacks"), ";child;light") == about(100)


def test_unwinding_passes_the_c_library_and_signal_frames(warpglass):
    times = stack_times(sample(warpglass, program("workers"), "winding", 2), "cpu_stacks")
    inside = {stack: ns for stack, ns in times.items() if ";on_signal;light" in stack}
    assert time_in(inside, ";main;run_scenario;winding;") == sum(inside.values()) == about(100)


def test_a_forked_child_is_sampled(warpglass, launcher):
    report = sample(warpglass, *launcher, program("workers"), "child")
    assert time_in(stack_times(report, "cpu_stacks"), ";child;light") == about(100)


def test_time_in_the_kernel_lands_on_its_call(warpglass):
    report = sample(warpglass, program("workers"), "kernel")
    if "cpu_user_only" in note_codes(report):
        pytest.skip("this Linux is too old to sample the kernel's time")
    assert time_in(stack_times(report, "cpu_stacks"), ";kernel;") == about(200)


def test_blocking_calls_become_ranges(warpglass):
    report = sample(warpglass, program("workers"), "waits", options=["--wait-threshold", "15ms"])
    waits = report.query("""
        select name, range_path, ranges.parent = (select id from ranges where name = 'stuck') as inside, line
        from ranges join processes using (process)
        join stacks call on call.id = stack join stacks caller on caller.id = call.parent
        join locations on locations.location = caller.location and locations.depth = 0
        where ranges.kind = 'os' and thread = pid and name in ('poll', 'pthread_mutex_lock')
        order by ranges.start_ns""")
    lock = marked_line(PROGRAMS / "workers.c", "lock")
    assert waits[0] == {"name": "pthread_mutex_lock", "range_path": "stuck", "inside": 1, "line": lock}
    assert [wait["name"] for wait in waits[1:]] == ["poll"]
    assert report.value("select min(end_ns - start_ns) from ranges where kind = 'os'") >= 15 * MS
    assert time_in(stack_times(report, "wait_stacks"), ";hold_mutex;usleep") >= 220 * MS


@pytest.mark.parametrize("hazard", HAZARDS)
def test_the_program_is_unharmed(warpglass, launcher, hazard):
    command = ["env", f"PLUGIN={program('libplugin.so')}", *launcher, program("hazards"), hazard, 60]
    report = sample(warpglass, *command, options=["--cpu-rate", "10000"])
    assert report.value("select count(*) from cpu_samples") > 0 or launcher


def test_system_calls_that_bypass_the_shim_are_not_interrupted(warpglass):
    report = sample(warpglass, program("hazards"), "raw_sleeping", 100, options=["--cpu-rate", "10000"])
    assert report.value("select count(*) from cpu_samples") > 0


@pytest.mark.parametrize("python", PYTHONS)
def test_python_frames(warpglass, python):
    report = sample(warpglass, python, SNAKES)
    lines = {mark: marked_line(SNAKES, mark) for mark in ("top", "generator", "sum", "sleep")}
    stack = "<module> (snakes.py:{top});größe (snakes.py:{generator});spin (snakes.py:{sum})".format(**lines)
    assert time_in(stack_times(report, "cpu_stacks"), stack) == about(100)
    assert time_in(stack_times(report, "wait_stacks"), f"<module> (snakes.py:{lines['sleep']})") >= 150 * MS


@pytest.mark.parametrize("python", PYTHONS)
def test_python_survives_samples_in_half_made_frames(warpglass, python):
    report = sample(warpglass, python, SNAKES, 0.1, options=["--cpu-rate", "10000"])
    assert "descend" in report.column("select function from locations")


@pytest.mark.parametrize(
    ("flag", "code", "named"), [("--strip-debug", "no_debug_info", True), ("--strip-all", "binary_stripped", False)]
)
def test_missing_information_gets_a_note(warpglass, tmp_path, flag, code, named):
    subprocess.run(["strip", flag, "-o", tmp_path / "bare", program("workers")], check=True)
    report = sample(warpglass, "./bare", "child")
    assert "bare" in report.value(f"select message from notes where code = '{code}'")
    assert time_in(stack_times(report, "cpu_stacks"), ";child;light" if named else "[bare];[bare]") == about(100)


def test_a_separate_debug_file_and_a_deleted_program_are_read(warpglass, tmp_path):
    shutil.copy(program("workers"), tmp_path / "gone")
    split = "objcopy --only-keep-debug gone gone.debug && objcopy -S --add-gnu-debuglink=gone.debug gone"
    subprocess.run(split, shell=True, cwd=tmp_path, check=True)
    report = sample(warpglass, "sh", "-c", "./gone threads && rm gone")
    assert time_in(stack_times(report, "cpu_stacks"), ";heavy;spin;count_to") == about(200)


def test_a_static_program_runs_unsampled_with_a_note(warpglass):
    run = record_nvtx(warpglass, program("idle_static"), options=["--cpu"])
    assert run.status == 0
    assert "cpu_not_sampled" in note_codes(run.report)


def test_only_a_window_is_sampled(warpglass):
    report = sample(warpglass, program("workers"), "threads", options=["--capture-range", "working"])
    times = stack_times(report, "cpu_stacks")
    assert (time_in(times, ";heavy"), time_in(times, ";light")) == (about(200), 0)


def test_folded_stacks(warpglass):
    report = sample(warpglass, program("workers"), "child")
    folded = warpglass("stats", report.path, "--report", "cpu_stacks", "--format", "folded")
    lines = (line.rpartition(" ") for line in folded.stdout.splitlines())
    assert {stack: int(ns) for stack, _, ns in lines} == stack_times(report, "cpu_stacks")
    unnamed = warpglass("stats", report.path, "--format", "folded")
    assert unnamed.status == 2
    assert "--report gpu_stacks" in only_message(unnamed)


def test_reports_appear_by_default_only_with_their_data(warpglass):
    assert {"cpu", "idle"} <= set(sample(warpglass, program("workers"), "child").stats())
    plain = record_nvtx(warpglass, program("workers"), "waits").report
    assert not {"cpu", "idle", "gpu_lines", "operators"} & set(plain.stats())
    assert "warpglass record --cpu" in warpglass("stats", plain.path, "--report", "idle").stdout
    assert "--cpu-rate" in warpglass("stats", plain.path, "--report", "cpu").stdout


def test_nothing_is_preloaded_unless_asked_and_the_users_own_stays(warpglass):
    show = ["sh", "-c", 'echo "$LD_PRELOAD"']
    env = {"LD_PRELOAD": program("libplugin.so")}
    assert warpglass.record(*show, env=env).stdout == f"{env['LD_PRELOAD']}\n"
    assert warpglass.record(*show, options=["--cpu"], env=env).stdout.endswith(f"shim.so:{env['LD_PRELOAD']}\n")


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--cpu-rate 100", "goes with --cpu"),
        ("--wait-threshold 1ms", "goes with --cpu"),
        ("--cpu --cpu-rate 0", "from 1 to 10000"),
        ("--cpu --wait-threshold soon", "--wait-threshold"),
        ("--stacks --trace nvtx", "needs cuda"),
    ],
)
def test_wrong_flags(warpglass, flags, advice):
    result = warpglass("record", *flags.split(), "--", "true")
    assert result.status == 2
    assert advice in only_message(result)
