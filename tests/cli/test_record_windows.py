"""Recording windows: by time, by a named range, and by `start` and `stop`."""

import pytest

from support.nvtx import Puppet, only_message, program, range_counts, record_nvtx, wait_until


def reports_in(folder):
    return sorted(path.name for path in folder.glob("*.wgr*"))


def test_each_start_and_stop_leaves_a_finished_report(warpglass, tmp_path):
    puppet = Puppet(warpglass, "--paused", "--tag", "k=v")
    puppet.do("push server")
    for number, name in enumerate(["run.wgr", "run.2.wgr", "run.3.wgr"]):
        puppet.do("whole outside", "mark outside")
        puppet.start()
        puppet.do(f"whole inside{number}", "mark inside")
        report = puppet.stop()
        assert report.path == tmp_path / name
        assert report.rows("SELECT name, range_path, unfinished FROM ranges ORDER BY id") == [
            ("server", None, 1),
            (f"inside{number}", "server", 0),
        ]
        assert report.rows("SELECT m.start_ns BETWEEN w.start_ns AND w.end_ns FROM marks m, windows w") == [(1,)]
        assert report.rows("SELECT key, value FROM tags") == [("k", "v")]
        assert warpglass("stats", name).stderr == ""
    assert puppet.finish().status == 0
    assert reports_in(tmp_path) == ["run.2.wgr", "run.3.wgr", "run.wgr"]
    assert range_counts(warpglass.report(tmp_path)) == {"server": 1, "inside0": 1, "inside1": 1, "inside2": 1}


def test_window_covers_every_process(warpglass):
    puppet = Puppet(warpglass, "--paused")
    puppet.do("whole outside", "child whole outside")
    puppet.start()
    puppet.do("whole parent", "child whole child", "child child whole newborn")
    assert puppet.stop().rows("SELECT process, name FROM ranges ORDER BY process") == [
        (0, "parent"),
        (1, "child"),
        (2, "newborn"),
    ]


def test_sessions_are_told_apart_by_name_or_pid(warpglass):
    first, second = Puppet(warpglass, "--paused", output="first"), Puppet(warpglass, "--paused", output="second")
    for command in (["start"], ["start", "no-such-session"]):
        refused = warpglass(*command)
        assert refused.status == 2 and first.session in only_message(refused) and second.session in refused.stderr
    taken = warpglass("record", "--session", first.session, "--", "true")
    assert taken.status == 2 and "another name" in only_message(taken)

    assert warpglass("start", second.record.pid).status == 0
    first.do("whole first")
    second.do("whole second")
    assert range_counts(second.stop()) == {"second": 1}
    assert "never run" in first.finish().stderr


def test_start_and_stop_out_of_turn_are_refused(warpglass):
    puppet = Puppet(warpglass, "--paused")
    assert "not recording" in only_message(warpglass("stop", puppet.session))
    puppet.start()
    assert "already" in only_message(warpglass("start", puppet.session))
    puppet.stop()
    assert warpglass("stop", puppet.session).status == 2


def test_stop_ends_an_ordinary_recording_and_the_programs_end_closes_a_window(warpglass):
    puppet = Puppet(warpglass)
    puppet.do("whole first")
    assert range_counts(puppet.stop()) == {"first": 1}
    puppet.start()
    puppet.do("whole second")
    assert puppet.finish().status == 0
    assert range_counts(warpglass.report("run.2.wgr")) == {"second": 1}
    assert warpglass.report("run.2.wgr").value("SELECT exit_code FROM recordings") == 0


def test_later_window_overwrites_nothing(warpglass, tmp_path):
    (tmp_path / "run.2.wgr").write_text("mine")
    puppet = Puppet(warpglass)
    puppet.stop()
    puppet.start()
    assert puppet.stop().path.name == "run.3.wgr"
    assert (tmp_path / "run.2.wgr").read_text() == "mine"


def test_delay_and_duration(warpglass, tmp_path):
    puppet = Puppet(warpglass, "--delay", "300ms", "--duration", "200ms")
    wait_until(lambda: puppet.do("mark tick") or (tmp_path / "run.wgr").exists())
    report = warpglass.report()
    window = report.row("SELECT * FROM windows")
    assert window["start_ns"] >= 300e6 and window["end_ns"] - window["start_ns"] >= 200e6
    assert all(window["start_ns"] <= time < window["end_ns"] for time in report.column("SELECT start_ns FROM marks"))
    puppet.do("mark after")
    assert puppet.finish().status == 0
    assert reports_in(tmp_path) == ["run.wgr"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--delay 1000s", "--delay"), ("--capture-range absent", "absent"), ("--capture-api --trace all", "cudaProfiler")],
)
def test_window_that_never_opens_is_explained(warpglass, options, cause):
    recording = record_nvtx(warpglass, program("habits"), "leaf", options=options.split())
    assert recording.status == 0 and cause in only_message(recording)
    assert range_counts(recording.report) == {}


@pytest.mark.parametrize(("opens", "closes"), [("push step", "pop"), ("start step", "end")])
def test_each_captured_range_has_its_report(warpglass, tmp_path, opens, closes):
    puppet = Puppet(warpglass, "--capture-range", "step")
    for number, name in enumerate(["run.wgr", "run.2.wgr"]):
        puppet.do("whole outside", opens, f"whole inside{number}", "whole step", "whole last", closes, "whole outside")
        wait_until((tmp_path / name).exists)
        assert range_counts(warpglass.report(name)) == {"step": 2, f"inside{number}": 1, "last": 1}
        assert warpglass.report(name).value("SELECT sum(unfinished) FROM ranges") == 0
    assert "program itself" in only_message(warpglass("start", puppet.session))
    puppet.finish()
    assert reports_in(tmp_path) == ["run.2.wgr", "run.wgr"]


def test_max_windows(warpglass, tmp_path):
    puppet = Puppet(warpglass, "--capture-range", "burst", "--max-windows", 3)
    puppet.do("burst 1000")
    result = puppet.finish()
    assert result.status == 0
    assert result.stderr.count("the limit of --max-windows") == 1
    assert [range_counts(warpglass.report(name)) for name in reports_in(tmp_path)] == [{"burst": 1}] * 3


def test_reports_of_an_earlier_runs_later_windows_are_pointed_out(warpglass):
    def record_windows(count):
        puppet = Puppet(warpglass, "-f", "--capture-range", "burst")
        puppet.do(f"burst {count}")
        return puppet.finish().stderr

    assert "earlier run" not in record_windows(3)
    assert "run.3.wgr and any after it are from an earlier run" in record_windows(2)


def test_processes_that_capture_together_share_a_report(warpglass, tmp_path):
    puppet = Puppet(warpglass, "--capture-range", "step")
    puppet.do("mark before", "child pid")
    puppet.do("push step", "child push step", "child whole inside", "child pop", "child whole out", "pop")
    puppet.finish()
    assert reports_in(tmp_path) == ["run.wgr"]
    assert range_counts(warpglass.report()) == {"step": 2, "inside": 1}
    assert warpglass.report().column("SELECT process FROM windows ORDER BY process") == [0, 1]


def test_child_forked_inside_a_captured_range_is_captured(warpglass, tmp_path):
    puppet = Puppet(warpglass, "--capture-range", "step")
    puppet.do("push step", "child whole inside", "child leave 0", "pop")
    puppet.record.send("leave 0")
    puppet.finish()
    assert reports_in(tmp_path) == ["run.wgr"]
    assert range_counts(warpglass.report()) == {"step": 1, "inside": 1}


def test_duty_puts_its_turns_in_one_report(warpglass, tmp_path):
    puppet = Puppet(warpglass, "--duty-percent", 60)
    sql = "SELECT 'enough' AS turns FROM windows LIMIT 1 OFFSET 1"
    wait_until(lambda: puppet.do("mark tick") or "enough" in warpglass("query", "run.wgr.partial", sql).stdout)
    puppet.finish()
    assert reports_in(tmp_path) == ["run.wgr"]
    report = warpglass.report()
    turns = report.rows("SELECT start_ns, end_ns FROM windows ORDER BY start_ns")
    assert turns[1][0] - turns[0][1] >= 250e6 * 40 / 60 - 1
    marks = report.column("SELECT start_ns FROM marks")
    assert marks and all(any(start <= time < end for start, end in turns) for time in marks)
