"""Variables alone record a program that nobody starts under `record`, and leave it as it was."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from standin.replay import LIBRARIES, needs_standin, standin_environment
from support.cuda import launches_by_range
from support.nvtx import program, range_counts, wait_until
from support.paths import ROOT, built

QUIET = "--trace nvtx -q -o run"
AS_REAPER = [
    sys.executable,
    "-c",
    "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1); os.execv(sys.argv[1], sys.argv[1:])",
]
AS_FIRST_PROCESS = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]


def variables(options=QUIET, collector=None):
    collector = collector or built("lib/libwarpglass_collect.so")
    return {"WARPGLASS_RECORD": options, "CUDA_INJECTION64_PATH": collector, "NVTX_INJECTION64_PATH": collector}


def run(warpglass, *command, options=QUIET, env=None):
    return warpglass.start_program(*command, env={**variables(options), **(env or {})}).wait()


def start_puppet(warpglass, *launcher, options=QUIET):
    puppet = warpglass.start_program(*launcher, program("puppet"), env=variables(options))
    puppet.send("whole first")
    puppet.expect("ok\n")
    return puppet


def finished(warpglass, name="run.1.wgr"):
    wait_until((warpglass.folder / name).exists)
    return warpglass.report(name)


@pytest.fixture(params=[[], AS_REAPER, AS_FIRST_PROCESS], ids=["plain", "reaper", "first process"])
def launcher(request):
    if request.param and subprocess.run([*request.param, shutil.which("true")], capture_output=True).returncode != 0:
        pytest.skip(f"{request.param[0]} cannot do that here")
    return request.param


def test_the_program_sees_no_child_descriptor_or_signal_and_its_report_is_ready_when_it_ends(warpglass, launcher):
    command = [*launcher, program("habits"), "describe_self"]
    assert warpglass.start_program(*command, "plain").wait().status == 7
    result = run(warpglass, *command, "recorded")
    assert (result.status, result.stdout, result.stderr) == (7, "", "")
    assert (warpglass.folder / "recorded").read_text() == (warpglass.folder / "plain").read_text()
    report = warpglass.report("run.1.wgr")
    assert range_counts(report) == {"described": 1}
    assert report.rows("select exit_code, signal from recordings") == [(7, None)]
    assert report.rows("select ending, usage_sampled from processes") == [("exit", 0)]


def test_no_signal_comes_from_the_recorder_and_those_for_the_group_do_not_end_it(warpglass):
    counter = warpglass.start_program(program("habits"), "count_signals", env=variables())
    counter.expect("ready")
    counter.signal_group(signal.SIGTERM)
    counter.expect("got")
    counter.signal(signal.SIGUSR2)
    assert counter.wait().stdout == "ready\ngot 15\n"
    report = warpglass.report("run.1.wgr")
    assert report.rows("select name, unfinished from ranges") == [("counting", 0)]
    assert report.value("select pid from processes") == counter.pid
    assert report.value("select command from recordings") == f"{program('habits')} count_signals"


def test_it_names_the_report_unless_quiet_and_never_replaces_one(warpglass):
    for number in (1, 2):
        result = run(warpglass, program("habits"), "leaf", options="--trace=nvtx -f -o 'my run.wgr' --tag a=\"b c\"")
        assert (result.status, result.stderr) == (0, f"warpglass: wrote my run.{number}.wgr\n")
    assert warpglass.report("my run.2.wgr").rows("select key, value from tags") == [("a", "b c")]


def test_exit_handlers_are_recorded_and_times_count_from_the_recorders_start(warpglass):
    run(warpglass, program("habits"), "annotate_at_exit")
    report = warpglass.report("run.1.wgr")
    assert range_counts(report) == {"before": 1, "worker": 1, "after": 1}
    assert report.value("select min(start_ns) from ranges") >= 0
    assert report.value("select max(end_ns) from ranges") <= report.value("select end_ns from recordings") < 60e9


def test_the_python_package_is_recorded(warpglass):
    script = "import warpglass\nwith warpglass.annotate('step'): pass"
    result = run(warpglass, sys.executable, "-c", script, env={"PYTHONPATH": str(ROOT / "python")})
    assert (result.status, result.stderr) == (0, "")
    assert range_counts(warpglass.report("run.1.wgr")) == {"step": 1}


def test_doctor_takes_the_collector_for_no_other_tool(warpglass):
    assert "no other tool is injected" in warpglass("doctor", env=variables()).stdout


def test_forks_share_a_report(warpglass, launcher):
    assert run(warpglass, *launcher, program("habits"), "fork_workers", 20).status == 0
    assert range_counts(warpglass.report("run.1.wgr")) == {"parent": 1, "worker": 20}


@pytest.mark.parametrize(("habit", "first"), [("spawn", {"parent": 1}), ("replace_self", {"before": 1, "across": 1})])
def test_each_other_program_has_its_own(warpglass, habit, first):
    result = run(warpglass, program("habits"), habit)
    assert (result.status, result.stderr) == (0, "")
    assert range_counts(finished(warpglass)) == first
    assert range_counts(warpglass.report("run.2.wgr")) == {"leaf": 1}


def test_ranks_reports_are_one_run(warpglass):
    job = {"WORLD_SIZE": "3", "WARPGLASS_JOB": "job", **variables()}
    ranks = [warpglass.start_program(program("habits"), "leaf", env={**job, "RANK": str(i)}) for i in range(3)]
    assert [(result.status, result.stderr) for result in (rank.wait() for rank in ranks)] == [(0, "")] * 3
    report = warpglass.report("run.1.wgr", "run.2.wgr", "run.3.wgr")
    assert report.column("select rank from processes order by rank") == [0, 1, 2]


@pytest.mark.parametrize(("order", "status"), [("die 9", -9), ("die 11", -11), ("leave 3", 3)])
def test_a_sudden_end_keeps_the_ranges_and_claims_no_status(warpglass, order, status):
    puppet = start_puppet(warpglass)
    puppet.send(order)
    assert puppet.wait().status == status
    report = finished(warpglass)
    assert range_counts(report) == {"first": 1}
    assert report.rows("select exit_code, signal from recordings") == [(None, None)]


def held_by(pid):
    held = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # closed since it was listed
            held.add(os.readlink(link))
    assert held
    return held


def test_the_recorder_holds_nothing_of_the_programs_and_may_die(warpglass):
    session = f"alone{os.getpid()}"
    puppet = start_puppet(warpglass, options=f"{QUIET} --session {session}")
    (socket,) = Path(f"/tmp/warpglass-{os.geteuid()}").glob(f"*.{session}")
    recorder = int(socket.name.split(".")[0])
    assert held_by(recorder).isdisjoint(held_by(puppet.pid))
    os.kill(recorder, signal.SIGKILL)
    puppet.send("whole second")
    assert puppet.wait().status == 0


def test_start_and_stop(warpglass):
    session = f"paused{os.getpid()}"
    puppet = start_puppet(warpglass, options=f"{QUIET} --paused --session {session}")
    assert warpglass("start", session).status == 0
    puppet.send("whole second")
    puppet.expect("ok\n", 2)
    assert range_counts(warpglass.report(warpglass("stop", session).stdout.strip())) == {"second": 1}
    assert puppet.wait().status == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("1", "'1' is not an option of `record`"),
        ("--nonsense", "--nonsense"),
        ("-o 'open", "never closed"),
        ("--cpu", "put `warpglass record` in front"),
        ("-o absent/run", "cannot write absent/run.1.wgr"),
    ],
)
def test_bad_options_leave_the_program_running(warpglass, launcher, options, cause):
    result = run(warpglass, *launcher, program("habits"), "describe_self", "described", options=options)
    assert result.status == 7
    assert cause in result.stderr and "runs unrecorded" in result.stderr
    assert "children 0" in (warpglass.folder / "described").read_text()
    assert not list(warpglass.folder.glob("*.wgr*"))


def test_a_collector_without_its_program_says_so(warpglass):
    alone = shutil.copy(built("lib/libwarpglass_collect.so"), warpglass.folder)
    result = run(warpglass, program("habits"), "leaf", env=variables(collector=alone))
    assert result.status == 0 and "bin/warpglass: No such file" in result.stderr


def test_a_process_that_only_loads_the_collector_is_not_said_to_lack_the_variables(warpglass):
    script = "import ctypes, os, time; ctypes.CDLL(os.environ['NVTX_INJECTION64_PATH']); time.sleep(0.2)"
    assert "no process reported a call of NVTX" in run(warpglass, sys.executable, "-c", script).stderr


def test_closed_streams_and_a_reader_that_has_left_do_no_harm(warpglass):
    assert run(warpglass, program("habits"), "close_everything", options="--trace nvtx -o run").status == 0
    assert range_counts(warpglass.report("run.1.wgr")) == {"before": 1, "worker": 1, "after": 1}
    reader, writer = os.pipe()
    os.close(reader)
    env = {name: str(value) for name, value in variables("-o run").items()}
    assert subprocess.run([program("habits"), "leaf"], stderr=writer, env=env, cwd=warpglass.folder).returncode == 0
    os.close(writer)
    assert run(warpglass, "sh", "-c", '"$0" leaf <&- >&- 2>&-', program("habits")).status == 0
    assert range_counts(warpglass.report("run.3.wgr")) == {"leaf": 1}


def test_record_comes_first_and_warpglass_does_not_record_itself(warpglass):
    recording = warpglass.record(program("habits"), "leaf", options=["-q"], env=variables("-o other"))
    assert range_counts(recording.report) == {"leaf": 1}
    warpglass("doctor", env=variables("-o other"))
    assert not list(warpglass.folder.glob("other*"))


@needs_standin
def test_gpu_work(warpglass):
    env = standin_environment(warpglass, "play=overlap")
    result = run(warpglass, LIBRARIES / "replay", "play=overlap", options="-q -o run", env=env)
    assert (result.status, result.stderr) == (0, "")
    assert launches_by_range(warpglass.report("run.1.wgr")) == {None: 1, "overlap": 80}
