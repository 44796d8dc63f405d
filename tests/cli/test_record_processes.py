"""Programs behave under `record` as they do without it, and keep their ranges."""

import json
import shlex
import signal
import sys

import pytest

from support.nvtx import (
    NVTX_ONLY,
    only_message,
    program,
    range_counts,
    record_after,
    record_cleanly,
    record_nvtx,
    run_after,
)
from support.paths import built


@pytest.fixture
def with_habit(warpglass):
    return lambda *scenario: record_cleanly(warpglass, program("habits"), *scenario)


def test_forked_child_keeps_inherited_names_but_not_its_parents_ranges(with_habit):
    report = with_habit("fork_inside_range")
    assert report.rows("SELECT process, name, domain, category, unfinished FROM ranges ORDER BY process") == [
        (0, "parent", None, None, 0),
        (1, "child", "inherited", "category", 0),
    ]
    parent, child = report.query("SELECT * FROM processes ORDER BY process")
    assert child["parent_pid"] == parent["pid"]
    assert report.value("SELECT thread FROM ranges WHERE process = 1") == child["pid"]
    for process in (parent, child):
        assert (process["ending"], process["usage_sampled"], process["complete_ns"]) == ("exit", 0, None)
        assert process["max_rss_bytes"] > 0


def test_workers_that_leave_through_underscore_exit_lose_nothing(with_habit):
    report = with_habit("fork_workers", 200)
    assert range_counts(report) == {"parent": 1, "worker": 200}
    assert report.value("SELECT count(DISTINCT pid) FROM processes") == 201


def test_fork_from_busy_threads(with_habit):
    report = with_habit("fork_from_threads")
    assert range_counts(report) == {"worker": 40}
    assert report.rows("SELECT process, count(*) FROM marks GROUP BY process") == [(0, 4000)]


def test_exec_starts_a_new_process_row(with_habit):
    report = with_habit("replace_self")
    assert report.rows("SELECT process, name, unfinished FROM ranges ORDER BY start_ns") == [
        (0, "before", 0),
        (0, "across", 1),
        (1, "leaf", 0),
    ]
    first, second = report.query("SELECT * FROM processes ORDER BY process")
    assert (first["ending"], second["ending"], first["pid"]) == ("exec", "exit", second["pid"])
    assert second["command"].endswith(" leaf")


def test_spawned_child(with_habit):
    assert with_habit("spawn").rows("SELECT process, name FROM ranges ORDER BY process") == [(0, "parent"), (1, "leaf")]


def test_ranks_under_a_launcher(warpglass):
    script = 'for rank in 0 1 2 3; do RANK=$rank WORLD_SIZE=5 "$0" leaf & done; wait'
    report = record_cleanly(warpglass, "sh", "-c", script, program("habits"))
    assert report.column("SELECT rank FROM ranges JOIN processes USING (process) ORDER BY rank") == [0, 1, 2, 3]
    assert report.column("SELECT DISTINCT world_size FROM processes WHERE rank IS NOT NULL") == [5]


def test_orphans_are_not_waited_for(warpglass):
    result = warpglass.start_record(program("habits"), "orphan", options=NVTX_ONLY).wait(close_stdin=False)
    assert result.status == 0
    assert "still running" in only_message(result)
    rows = warpglass.report().rows("SELECT name, ending FROM ranges JOIN processes USING (process)")
    assert rows == [("orphan", "running")]


@pytest.mark.parametrize(
    "scenario",
    [
        "change_folder",
        "close_everything",
        "leave_main_thread",
        "wait_for_signal",
        "limit_file_size",
        "limit_descriptors 1",
        "clear_environment",
        "annotate_at_exit",
    ],
)
def test_habit_works_and_keeps_its_ranges(with_habit, scenario):
    assert range_counts(with_habit(*scenario.split())) == {"before": 1, "worker": 1, "after": 1}


def test_child_without_a_free_descriptor_says_that_it_goes_unrecorded(warpglass):
    recording = record_nvtx(warpglass, program("habits"), "limit_descriptors", 0)
    assert recording.status == 0
    assert "unrecorded" in only_message(recording)
    assert range_counts(recording.report) == {"before": 1, "after": 1}


def test_errno_is_untouched(with_habit):
    assert range_counts(with_habit("keep_errno")) == {"first": 1, "many": 4000}


def test_burst_of_workers_while_record_is_short_of_descriptors(warpglass):
    # `record` is stopped meanwhile, so that it finds all of them waiting at once.
    script = 'kill -STOP $PPID; "$0" fork_workers 100; kill -CONT $PPID'
    result = record_after(warpglass, "ulimit -n 24", "sh", "-c", script, program("habits"))
    assert (result.status, result.stderr) == (0, "")
    assert range_counts(warpglass.report()) == {"parent": 1, "worker": 100}


@pytest.mark.parametrize(
    "setup",
    [
        "true",
        "trap '' CHLD INT HUP PIPE",
        "exec <&-",
        "exec >&-",
        "exec 2>&-",
        "exec <&- >&- 2>&-",
        "exec 9</dev/null; umask 027; ulimit -Sn 100; ulimit -f 100",
    ],
)
def test_program_inherits_what_it_would_unprofiled(warpglass, tmp_path, setup):
    assert run_after(warpglass, setup, program("habits"), "describe_self", "plain").status == 7
    assert record_after(warpglass, setup, program("habits"), "describe_self", "recorded").status == 7
    assert (tmp_path / "recorded").read_text() == (tmp_path / "plain").read_text()
    assert range_counts(warpglass.report()) == {"described": 1}


def test_program_inherits_the_signal_mask(warpglass, tmp_path):
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, signal.SIGTERM})
    try:
        warpglass.start_program(program("habits"), "describe_self", "plain").wait()
        assert record_nvtx(warpglass, program("habits"), "describe_self", "recorded").status == 7
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    assert (tmp_path / "recorded").read_text() == (tmp_path / "plain").read_text()


def test_messages_to_a_closed_standard_error_disturb_nothing(warpglass):
    record = [built("bin/warpglass"), "record", "-o", "run", "--paused", "--"]
    script = "trap 'exit 5' TERM; kill -TERM 0; sleep 60"
    assert run_after(warpglass, "exec <&- >&- 2>&-", *record, "sh", "-c", script).status == 5
    assert warpglass.report().value("SELECT exit_code FROM recordings") == 5


def test_standard_streams_pass_through(warpglass):
    running = warpglass.start_record("sh", "-c", 'cat; echo oops >&2; "$0" leaf', program("habits"), options=NVTX_ONLY)
    running.send("hello")
    result = running.wait()
    assert (result.status, result.stdout, result.stderr) == (0, "hello\n", "oops\n")


@pytest.mark.parametrize("separator", [["--"], []])
def test_arguments_pass_untouched(warpglass, separator):
    words = ["[a,b]", "[[a]]", "[]", "{}", "%%", "", "--", "-f", "--help", "-o", "a b", "'\"", "%p", "++", "--", "é\n"]
    command = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *words]
    result = warpglass("record", "-o", "run", "--tag=k=[a,b]", "--tag", "[k]=[v]", *separator, *command)
    assert json.loads(result.stdout) == words
    assert warpglass.report().rows("SELECT key, value FROM tags ORDER BY 1") == [("[k]", "[v]"), ("k", "[a,b]")]
    assert shlex.split(warpglass.report().value("SELECT command FROM recordings")) == command
