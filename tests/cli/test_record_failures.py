"""Signals, crashes and a hostile machine: the program runs on, and the report tells what it lacks."""

import contextlib
import os
import pty
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support.nvtx import (
    NVTX_ONLY,
    Puppet,
    only_message,
    program,
    range_counts,
    record_after,
    record_nvtx,
    wait_until,
)
from support.paths import built
from support.sanitizers import not_sanitized


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL])
def test_crash_loses_nothing_and_ends_record_alike(warpglass, number):
    puppet = Puppet(warpglass)
    puppet.do("burst 1000", "push open")
    puppet.record.send(f"die {number.value}")
    result = puppet.finish()
    assert result.status == -number
    assert "complete up to" in only_message(result)
    report = warpglass.report()
    assert range_counts(report) == {"burst": 1000, "open": 1}
    assert report.rows("SELECT exit_code, signal FROM recordings") == [(None, number)]
    assert report.value("SELECT ending FROM processes") == "abrupt"
    assert report.value("SELECT complete_ns FROM processes") >= report.value("SELECT max(start_ns) FROM ranges")


def test_underscore_exit_loses_nothing(warpglass):
    puppet = Puppet(warpglass)
    puppet.do("burst 1000")
    puppet.record.send("leave 3")
    assert puppet.finish().status == 3
    assert range_counts(warpglass.report()) == {"burst": 1000}


def test_killed_worker_keeps_its_ranges(warpglass):
    puppet = Puppet(warpglass)
    puppet.do("child burst 10", "child push open", "child die 9")
    assert puppet.finish().status == 0
    assert range_counts(warpglass.report()) == {"burst": 10, "open": 1}
    assert warpglass.report().value("SELECT ending FROM processes WHERE process = 1") == "abrupt"


def ranges_written(warpglass):
    lines = warpglass("query", "run.wgr.partial", "SELECT count(*) FROM ranges", "--format", "csv").stdout.split()
    return int(lines[1]) if lines else 0


def test_killing_the_whole_job_leaves_a_readable_partial_report(warpglass):
    puppet = Puppet(warpglass)
    puppet.do("burst 1000")
    wait_until(lambda: ranges_written(warpglass) == 1000)
    puppet.record.signal_group(signal.SIGKILL)
    assert puppet.finish().status == -signal.SIGKILL
    assert range_counts(warpglass.report("run.wgr.partial")) == {"burst": 1000}
    assert "complete up to" in warpglass("stats", "run.wgr.partial").stderr

    again = warpglass("record", "-o", "run", "--", "true")
    assert again.status == 2 and "-f" in only_message(again)
    assert warpglass("record", "-f", "-o", "run", "--session", puppet.session, "--", "true").status == 0


def test_killing_it_before_the_first_window_leaves_a_report_that_opens(warpglass):
    puppet = Puppet(warpglass, "--paused")
    puppet.record.signal_group(signal.SIGKILL)
    puppet.finish()
    assert [warning["code"] for warning in warpglass.report().stats()["warnings"]] == ["cut_short"]


def test_program_runs_on_when_record_is_killed(warpglass):
    puppet = Puppet(warpglass)
    puppet.do("burst 10")
    puppet.record.signal(signal.SIGKILL)
    puppet.do("burst 1000000", "child burst 10")
    assert puppet.finish().stderr == ""


def test_program_runs_on_when_record_is_stopped_and_the_loss_is_counted(warpglass):
    puppet = Puppet(warpglass)
    puppet.do("push outer")
    puppet.record.signal(signal.SIGSTOP)
    puppet.do("burst 1000000")
    puppet.record.signal(signal.SIGCONT)
    # The note of the loss can be written before any room is made, so it takes ranges to show that there is some.
    wait_until(lambda: ranges_written(warpglass) > 10_000)
    puppet.do("whole after", "pop")
    assert "records lost" in only_message(puppet.finish())

    report = warpglass.report()
    events = report.value("SELECT sum(2 - unfinished) FROM ranges WHERE name = 'burst'")
    lost = report.value("SELECT lost FROM notes WHERE code = 'spool_full'")
    assert lost > 0
    # A pop can find room in the last chunk when its push did not.
    assert 2_000_000 - 10 <= events + lost <= 2_000_000
    assert report.rows("SELECT name, depth, unfinished FROM ranges WHERE name <> 'burst' ORDER BY id") == [
        ("outer", 0, 0),
        ("after", 1, 0),
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("sender", ["signal", "signal_group"])
def test_signal_reaches_the_program_once(warpglass, sender, number):
    running = warpglass.start_record(program("habits"), "count_signals", options=NVTX_ONLY)
    running.expect("ready")
    getattr(running, sender)(number)
    running.expect("got")
    # `record` passes signals on in turn, so a second copy of the first would come before these.
    running.signal(signal.SIGALRM)
    running.expect(f"got {signal.SIGALRM.value}\n")
    running.signal(signal.SIGUSR2)
    result = running.wait()
    assert (result.status, result.stdout, result.stderr) == (0, f"ready\ngot {number.value}\ngot 14\n", "")
    assert warpglass.report().rows("SELECT name, unfinished FROM ranges") == [("counting", 0)]


def test_ctrl_c_on_a_terminal_reaches_the_program_once(warpglass):
    keyboard, terminal = pty.openpty()
    # The leader of a session takes the first terminal that it opens as its own.
    script = f'exec "$@" <{os.ttyname(terminal)}'
    record = [built("bin/warpglass"), "record", *NVTX_ONLY, "-o", "run", "--", program("habits"), "count_signals"]
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb"):
        running = warpglass.start_program("bash", "-c", script, "bash", *record)
        running.expect("ready")
        keys.write(b"\x03")
        running.expect("got")
        running.signal(signal.SIGALRM)
        running.expect("got 14")
        running.signal(signal.SIGUSR2)
        assert running.wait().stdout == "ready\ngot 2\ngot 14\n"


@pytest.mark.parametrize("sender", ["signal", "signal_group"])
def test_terminated_program_leaves_a_whole_report(warpglass, sender):
    puppet = Puppet(warpglass)
    puppet.do("burst 100")
    getattr(puppet.record, sender)(signal.SIGTERM)
    result = puppet.record.wait(close_stdin=False)
    assert (result.status, result.stderr) == (-signal.SIGTERM, "")
    assert range_counts(warpglass.report()) == {"burst": 100}


def test_full_disk(warpglass):
    puppet = Puppet(warpglass, output="/dev/full")
    puppet.do("burst 100000")
    result = puppet.finish()
    assert result.status == 0
    assert "No space left" in only_message(result)


@pytest.mark.parametrize(
    "blocks", [pytest.param(0, marks=not_sanitized("a file is written before `main`", only="thread")), 64]
)
def test_file_size_limit_on_record_keeps_what_fitted(warpglass, tmp_path, blocks):
    result = record_after(warpglass, f"ulimit -f {blocks}", program("annotations"), "distinct_names", 300_000)
    assert result.status == 0
    assert "cut short" in only_message(result)
    assert [report.stat().st_size for report in tmp_path.glob("run.wgr*")] == [blocks * 1024]


@contextlib.contextmanager
def stalled_disk(path):
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        yield pipe


def test_disk_that_stalls_for_a_while_holds_up_nothing_and_loses_nothing(warpglass, tmp_path):
    with stalled_disk(tmp_path / "slow") as disk:
        puppet = Puppet(warpglass, output="slow")
        puppet.do("burst 1000000")
        puppet.record.send("leave 0")
        (tmp_path / "run.wgr").write_bytes(disk.read())
    assert puppet.finish().stderr == ""
    assert range_counts(warpglass.report()) == {"burst": 1_000_000}


def test_disk_that_stalls_for_good_is_given_up(warpglass, tmp_path):
    with stalled_disk(tmp_path / "stuck"):
        puppet = Puppet(warpglass, output="stuck")
        puppet.do("burst 1000000")
        result = puppet.finish()
    assert result.status == 0
    assert "stalled" in only_message(result)


def test_wall_clock_step_is_noted_and_leaves_times_alone(warpglass, tmp_path):
    environment = {"LD_PRELOAD": program("libclock_step.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    puppet = Puppet(warpglass, env=environment)
    puppet.do("push across")
    (tmp_path / "stepped").touch()
    puppet.do("pop")
    assert "stepped back" in only_message(puppet.finish())
    start, end = warpglass.report().rows("SELECT start_ns, end_ns FROM ranges")[0]
    assert 0 < start < end <= warpglass.report().value("SELECT end_ns FROM recordings") < 3600e9


def test_missing_collector(warpglass, tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(built("bin/warpglass"), tmp_path / "bin")
    result = warpglass.start_program(alone, "record", "-q", "--", program("habits"), "leaf").wait()
    assert result.status == 0
    assert "libwarpglass_collect.so" in only_message(result)
    assert "link to bin/warpglass rather than copy it" in result.stderr


def test_cleared_environment(warpglass):
    running = warpglass.start_record("env", "-i", program("puppet"), options=["-q"])
    running.send("whole unseen")
    running.expect("ok")
    partial = warpglass.folder / "run.wgr.partial"
    # `record` looks at the program's environment more often than it brings the report up to date.
    for _ in range(2):
        size = partial.stat().st_size
        wait_until(lambda size=size: partial.stat().st_size > size)
    assert "env -i" in only_message(running.wait())
    assert warpglass.report().column("SELECT code FROM notes") == ["collector_not_loaded"]


@pytest.mark.skipif(Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists(), reason="there is a driver")
def test_missing_driver_still_gives_the_ranges(record):
    recording = record(program("habits"), "leaf", options=["-q"])
    assert "no NVIDIA driver" in only_message(recording)
    assert range_counts(recording.report) == {"leaf": 1}


def test_program_that_never_annotates(warpglass):
    recording = record_nvtx(warpglass, sys.executable, "-c", "")
    assert "no process reported a call of NVTX" in only_message(recording)
    assert recording.report.rows("SELECT ending, max_rss_bytes > 0 FROM processes") == [("exit", 1)]


def test_displaced_injection_is_named(record):
    recording = record(program("habits"), "leaf", options=NVTX_ONLY, env={"NVTX_INJECTION64_PATH": "/other/tool.so"})
    assert "/other/tool.so" in only_message(recording)
    assert range_counts(recording.report) == {"leaf": 1}


def test_nvtx_in_a_signal_handler_is_kept_or_counted_as_lost(warpglass):
    recording = record_nvtx(warpglass, program("interrupted"))
    assert range_counts(recording.report) == {"loop": 300_000}
    assert recording.report.column("SELECT DISTINCT name FROM marks") == ["handler"]
    accounted_for = "SELECT (SELECT count(*) FROM marks) + (SELECT total(lost) FROM notes)"
    assert recording.report.value(accounted_for) == int(recording.stdout)


def test_statically_linked_program_runs_on_and_is_told_why_it_is_unrecorded(warpglass):
    recording = record_nvtx(warpglass, program("interrupted_static"))
    assert recording.status == 0
    # One linked with another C library than the system's cannot load the collector at all.
    reasons = ["statically linked", "no process reported a call of NVTX"]
    assert any(reason in recording.stderr for reason in reasons)
