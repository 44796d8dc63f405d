"""How the ranks of a job come to one report: launchers, names, failures, hosts and their clocks."""

import os
import signal
import time

import pytest

from support.mpi import MATCHED, MPICH, OPEN_MPI, each_mpi, environment, recorder, remote_shell, warnings_of
from support.nvtx import NVTX_ONLY, program

MPI_ONLY = ("--trace", "mpi", "-q")


def names_in(folder):
    return sorted(file.name for file in folder.iterdir())


def slurm(rank, size=3, job=7):
    return {
        "SLURM_PROCID": str(rank),
        "SLURM_STEP_NUM_TASKS": str(size),
        "SLURM_JOB_ID": str(job),
        "SLURM_STEP_ID": "0",
    }


def torchrun(rank, size=3, job=7):
    return {"RANK": str(rank), "WORLD_SIZE": str(size), "TORCHELASTIC_RUN_ID": "none", "MASTER_PORT": str(job)}


def start_task(warpglass, place, *options, output="run", script='"$0" leaf'):
    """A task of a launcher that is only its variables. It uses NVTX, and no MPI."""
    command = recorder(*NVTX_ONLY, *options, output=output)
    return warpglass.start_program(*command, "sh", "-c", script, program("habits"), env=place)


def start_held_task(warpglass, place, *options, **named):
    task = start_task(warpglass, place, *options, script='"$0" leaf; echo up; read -r line || true', **named)
    task.expect("up")
    return task


def ranks_in(report):
    return report.column("SELECT rank FROM ranges JOIN processes USING (process) ORDER BY rank")


@pytest.mark.parametrize("launcher", [slurm, torchrun])
def test_tasks_share_one_report_and_another_job_is_kept_out(warpglass, tmp_path, launcher):
    tasks = [start_held_task(warpglass, launcher(rank)) for rank in range(3)]
    for options in ([], ["-f"]):
        intruder = start_task(warpglass, launcher(1, job=8), *options).wait()
        assert intruder.status == 2
        assert "another recording is writing it" in intruder.stderr
    assert [(result.status, result.stderr) for result in (task.wait() for task in tasks)] == [(0, "")] * 3
    assert names_in(tmp_path) == ["run.wgr"]
    assert ranks_in(warpglass.report()) == [0, 1, 2]

    assert "run.wgr exists" in start_task(warpglass, launcher(0)).wait().stderr
    for task in [start_held_task(warpglass, launcher(rank, size=2), "-f") for rank in range(2)]:
        assert task.wait().status == 0
    assert (names_in(tmp_path), ranks_in(warpglass.report())) == (["run.wgr"], [0, 1])


def test_large_report_stays_a_folder(warpglass, tmp_path):
    first, last = (start_held_task(warpglass, slurm(rank, size=2)) for rank in range(2))
    first.wait()
    os.truncate(tmp_path / "run.wgr.partial" / "rank-0.wgr", 65 << 20)
    assert last.wait().status == 0
    assert (names_in(tmp_path), names_in(tmp_path / "run.wgr")) == (["run.wgr"], ["rank-0.wgr", "rank-1.wgr"])
    assert ranks_in(warpglass.report()) == ranks_in(warpglass.report(".")) == [0, 1]
    for task in [start_held_task(warpglass, slurm(rank, job=8), "-f") for rank in range(3)]:
        assert task.wait().stderr == ""
    assert ((tmp_path / "run.wgr").is_file(), ranks_in(warpglass.report())) == (True, [0, 1, 2])


def test_job_that_was_killed_whole_opens_and_is_replaced_only_by_force(warpglass, tmp_path):
    script = '"$0" leaf; echo up; read -r line; kill -9 $PPID'
    tasks = [start_task(warpglass, slurm(rank, size=2), script=script) for rank in range(2)]
    for task in tasks:
        task.expect("up")
    assert [task.wait().status for task in tasks] == [-signal.SIGKILL] * 2
    assert "cut_short" in warnings_of(warpglass.report())
    assert "-f will replace it" in start_task(warpglass, slurm(0, size=2, job=8)).wait().stderr
    for task in [start_task(warpglass, slurm(rank, size=2, job=8), "-f") for rank in range(2)]:
        assert task.wait().stderr == ""
    assert (names_in(tmp_path), ranks_in(warpglass.report())) == (["run.wgr"], [0, 1])


def test_task_that_starts_after_the_others_have_ended_is_joined_in(warpglass, tmp_path):
    for rank in (1, 0):
        assert start_task(warpglass, slurm(rank, size=2), output="run01").wait().status == 0
    assert (names_in(tmp_path), ranks_in(warpglass.report("run01.wgr"))) == (["run01.wgr"], [0, 1])


@pytest.mark.parametrize("output", ["run%q{SLURM_PROCID}", "run%i", "run{rank}"])
def test_names_of_their_own_give_a_file_for_each_rank(warpglass, tmp_path, output):
    tasks = [start_task(warpglass, slurm(rank, 4), output=output.replace("{rank}", str(rank))) for rank in (1, 2, 3)]
    assert [task.wait().status for task in tasks] == [0] * 3
    assert names_in(tmp_path) == ["run1.wgr", "run2.wgr", "run3.wgr"]
    assert ranks_in(warpglass.report(".")) == [1, 2, 3]


def test_signals_and_status_pass_through_the_front(warpglass):
    script = 'trap "echo got" USR1; trap "exit 9" TERM; "$0" leaf; echo up; while :; do sleep 0.02; done'
    tasks = [start_task(warpglass, slurm(rank, size=2), script=script) for rank in range(2)]
    for task in tasks:
        task.expect("up")
    tasks[0].signal(signal.SIGUSR1)
    tasks[1].signal_group(signal.SIGUSR1)
    for task in tasks:
        task.expect("got")
        task.signal(signal.SIGTERM)
    assert [(result.status, result.stdout) for result in (task.wait() for task in tasks)] == [(9, "up\ngot\n")] * 2
    assert warpglass.report().value("SELECT exit_code FROM recordings") == 9


def test_rank_whose_recorder_is_killed_too_is_named(warpglass, tmp_path):
    survivor = start_held_task(warpglass, slurm(0, size=2))
    start_task(warpglass, slurm(1, size=2), script="sleep 0.1; kill -9 $PPID").wait()
    assert ranks_in(warpglass.report()) in ([], [0])  # it opens while it is being written
    assert "(rank 1) is cut short" in survivor.wait().stderr
    assert (names_in(tmp_path), ranks_in(warpglass.report())) == (["run.wgr"], [0])
    assert "(rank 1)" in warnings_of(warpglass.report())["cut_short"]


def test_files_of_ranks_match_up_within_their_own_job_only(warpglass):
    def start(job):
        command = recorder(*MPI_ONLY, output=f"{job}%q{{{MPICH.rank_variable}}}")
        return warpglass.start_program(*MPICH.launcher(2), *command, MPICH.scenarios, "ring", 5, env=environment())

    assert [(result.status, result.stderr) for result in [job.wait() for job in [start("a"), start("b")]]] == [
        (0, "")
    ] * 2
    whole = warpglass.report("a1.wgr", "a0.wgr")
    assert (whole.rows(MATCHED), warnings_of(whole)) == ([(10, 10)], {})
    assert whole.rows("SELECT process, rank FROM processes") == [(0, 0), (1, 1)]
    both = warpglass.report(".")
    assert both.rows(MATCHED) == [(20, 20)]
    assert "several_jobs" in warnings_of(both)
    assert warpglass.report("a0.wgr", "b1.wgr").rows(MATCHED) == [(20, None)]
    assert warnings_of(warpglass.report("a0.wgr"))["ranks_missing"].startswith("rank 1 of 2 is missing")


def test_ranks_that_are_not_recorded_are_not_held_up(warpglass):
    job = [MPICH.scenarios, "ring", 10]
    result = MPICH.run(warpglass, 2, *recorder(*MPI_ONLY), *job, ":", "-n", 1, *job)
    assert result.status == 0
    assert "rank 2 of 3 is missing" in result.stderr
    assert warpglass.report().rows(MATCHED) == [(30, 10)]


def test_window_that_opens_midway_matches_the_right_messages(warpglass):
    options = [*MPI_ONLY, "--duty-percent", "50"]
    assert OPEN_MPI.record(warpglass, 2, OPEN_MPI.scenarios, "ring", 350, options=options).status == 0
    ((count, forward),) = warpglass.report().rows(MATCHED + " WHERE send_ns IS NOT NULL AND receive_ns IS NOT NULL")
    assert 0 < count == forward < 700


@each_mpi
@pytest.mark.parametrize(
    ("outside", "scenario", "code", "said"),
    [
        (False, "abort_job", "mpi_abort", "rank 1 called MPI_Abort with code 7"),
        (False, "get_killed", "rank_ended", "rank 1 ended at"),
        (True, "abort_job", "mpi_abort", "rank 1 called MPI_Abort with code 7"),
        (True, "get_killed", "rank_ended", "rank 1 ended at"),
    ],
)
def test_failed_rank_is_named_and_the_others_are_whole(warpglass, tmp_path, mpi, outside, scenario, code, said):
    recording = (mpi.record_outside if outside else mpi.record)(warpglass, 3, mpi.scenarios, scenario)
    assert recording.status != 0
    deadline = time.monotonic() + 20  # a launcher that kills its ranks need not wait for their reports
    while names_in(tmp_path) != ["run.wgr"] and time.monotonic() < deadline:
        time.sleep(0.02)
    assert names_in(tmp_path) == ["run.wgr"]
    warnings = warnings_of(recording.report)
    assert (list(warnings), warnings[code][: len(said)]) == ([code], said)
    assert (recording.stderr.count(said), recording.stderr.count("the report is run.wgr")) == (1, 1)
    assert recording.report.column("SELECT rank FROM processes WHERE ending = 'running'") == []
    assert recording.report.rows(MATCHED) == [(30, 30)]
    stuck = (
        "SELECT rank FROM ranges JOIN processes USING (process) WHERE unfinished AND name = 'MPI_Barrier' ORDER BY 1"
    )
    assert recording.report.column(stuck) == [0, 2]


@each_mpi
def test_record_around_the_launcher_follows_ranks_to_other_hosts(warpglass, tmp_path, mpi):
    shell = remote_shell(tmp_path)
    launcher = mpi.launcher(3, hosts="localhost,127.0.0.2,127.0.0.3")
    if mpi is OPEN_MPI:
        launcher += ["--mca", "plm_rsh_agent", shell, "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]
    else:
        launcher += ["-launcher", "rsh", "-launcher-exec", shell]
    options = ["--trace", "mpi,nvtx", "--tag", "note=a b;c"]
    recording = warpglass.record(*launcher, mpi.example(), "--steps", 4, options=options, env=environment())
    assert (recording.status, recording.stderr.count("the report is run.wgr")) == (0, 1)
    assert names_in(tmp_path) == ["remote-shell", "run.wgr"]
    assert warnings_of(recording.report) == {}
    assert recording.report.rows(MATCHED) == [(24, 24)]
    assert recording.report.rows(
        """SELECT rank, host, count(*) FROM ranges JOIN processes USING (process)
           WHERE name = 'step' AND rank > 0 GROUP BY 1"""
    ) == [(1, "node-2", 4), (2, "node-3", 4)]


@pytest.mark.parametrize("turns", [False, True], ids=["steady", "drift_changes"])
def test_no_message_arrives_before_it_was_sent_on_hosts_with_wrong_clocks(warpglass, turns):
    turn = time.monotonic_ns() + (0.7 if turns else 600) * 1e9
    clocks = [("a", 0, 0), ("b", 3_000_000_000, 2000), ("c", -86_400_000_000_000, -3000)]
    command = []
    for host, offset, ppm in clocks:
        settings = [f"LD_PRELOAD={program('libother_clock.so')}", f"OTHER_CLOCK={host} {offset} {ppm} {turn:.0f}"]
        command += [":", "-n", 1, "env", *settings, *recorder(*MPI_ONLY), OPEN_MPI.scenarios, "ring", 300]
    result = OPEN_MPI.run(warpglass, *command[2:])
    assert (result.status, result.stderr) == (0, "")
    report = warpglass.report()
    assert report.rows(MATCHED) == [(900, 900)]
    barriers = "SELECT max(start_ns) <= min(end_ns) + 50000 FROM collectives GROUP BY sequence"
    # A drift that turns among the last messages is not known after them.
    assert report.column(barriers)[: 27 if turns else 30] == [1] * (27 if turns else 30)
    found = report.rows("SELECT offset_ns, drift_ppm, error_ns FROM clock_corrections ORDER BY host")
    span = report.value("SELECT max(send_ns) - min(send_ns) FROM messages")
    for (_, offset, ppm), (offset_ns, drift_ppm, error_ns) in zip(clocks, found, strict=True):
        assert offset_ns == pytest.approx(-offset, abs=50e6)
        assert turns or drift_ppm == pytest.approx(-ppm, abs=100 + 8e6 * error_ns / span)
