"""A script that launches several jobs under one `record`."""

import json
import shlex

import pytest

from support.mpi import MATCHED, MPICH, OPEN_MPI, each_mpi, environment, recorder, warnings_of
from support.nvtx import program

STEPS = 6


def launch(mpi, ranks, *job):
    return shlex.join(map(str, [*mpi.launcher(ranks), *job]))


def halo(mpi, ranks, slow):
    return launch(mpi, ranks, mpi.example(), "--size", 64, "--steps", STEPS, "--slow-rank", slow, "--slow-ms", 100)


def record_script(warpglass, script, trace="mpi,nvtx", env=None):
    return warpglass.record("sh", "-c", script, options=["--trace", trace], env=environment(env))


def figures(report, job):
    (row,) = report.stats("efficiency", options=["--job", job])["efficiency"]
    return row["ranks"], row["messages"], row["collectives"], row["blamed_rank"]


def of_halo(ranks, slow):
    return ranks, 2 * ranks * STEPS, ranks * (STEPS + 1), slow


def value_in_job(report, job, sql):
    (row,) = json.loads(report.warpglass("query", *report.paths, "--job", job, sql, "--format", "json").stdout)
    return tuple(row.values())


@each_mpi
@pytest.mark.parametrize("between", [";", "&"], ids=["in_turn", "at_once"])
def test_each_job_has_its_own_figures(warpglass, mpi, between):
    recording = record_script(warpglass, f"{halo(mpi, 2, 0)} {between} {halo(mpi, 2, 1)}; wait")
    report = recording.report
    assert (recording.status, recording.stderr.count("this run has 2 jobs")) == (0, 1)
    assert "Parallel efficiency" not in recording.stderr
    assert list(warnings_of(report)) == ["several_jobs"]
    assert report.rows(MATCHED) == [(8 * STEPS, 8 * STEPS)]
    tables = report.stats("efficiency", "waits", "matrix")
    assert tables["efficiency"] == tables["waits"] == tables["matrix"] == []
    assert sorted(figures(report, job) for job in (1, 2)) == [of_halo(2, 0), of_halo(2, 1)]
    assert warnings_of(report, "--job", 2) == {}


def test_every_command_takes_one_job(warpglass, tmp_path):
    report = record_script(warpglass, f"{halo(OPEN_MPI, 3, 2)}; {halo(OPEN_MPI, 2, 0)}").report
    assert "1: 3 ranks of `halo --size 64" in warnings_of(report)["several_jobs"]
    assert [figures(report, job) for job in (1, 2)] == [of_halo(3, 2), of_halo(2, 0)]
    for job, world in ((1, (3, "0-2")), (2, (2, "0-1"))):
        assert value_in_job(report, job, "SELECT size, ranks FROM communicators") == world
    (first_end,) = value_in_job(report, 1, "SELECT max(end_ns) FROM ranges")
    assert value_in_job(report, 2, "SELECT start_ns FROM recordings")[0] > first_end
    assert [(row["run"][-5:], row["ranks"]) for row in report.stats("scaling")["scaling"]] == [
        ("job 2", 2),
        ("job 1", 3),
    ]
    assert report.stats("scaling", options=["--job", 2])["scaling"][0]["run"].endswith("run.wgr job 2")

    for command in (["advise"], ["export", "--to", "chrome", "-o", "traces/"]):
        refused = warpglass(*command, "run.wgr")
        assert (refused.status, "choose one with --job N" in refused.stderr) == (2, True)
        assert warpglass(*command, "run.wgr", "--job", 2).status == 0
    assert sorted(file.name for file in (tmp_path / "traces").iterdir()) == ["rank-0.json", "rank-1.json"]
    for job in (0, 3):
        assert "this run has 2" in warpglass("stats", "run.wgr", "--job", job).stderr
    assert warpglass("export", "run.wgr", "--job", 1, "--to", "wgr", "-o", "first.wgr").status == 0
    assert figures(warpglass.report("first.wgr"), 1) == of_halo(3, 2)


def test_what_a_failed_job_never_received_does_not_go_to_the_next_of_its_name(warpglass):
    script = f"{launch(MPICH, 2, MPICH.scenarios, 'abort_early')}; {launch(MPICH, 2, MPICH.scenarios, 'ring', 5)}"
    report = record_script(warpglass, script, env={"WARPGLASS_JOB": "same"}).report
    assert warnings_of(report)["mpi_abort"].startswith("in job 1, rank 1 called")
    assert [value_in_job(report, job, MATCHED) for job in (1, 2)] == [(1, None), (10, 10)]


def test_joined_reports_of_two_jobs_stay_apart(warpglass):
    for name, slow in (("a", 0), ("b", 1)):
        job = [OPEN_MPI.example(), "--size", 64, "--steps", STEPS, "--slow-rank", slow, "--slow-ms", 100]
        assert OPEN_MPI.run(warpglass, 2, *recorder("--trace", "mpi", output=name), *job).status == 0
    assert warpglass("export", "a.wgr", "b.wgr", "--to", "wgr", "-o", "both.wgr").status == 0
    for report in (warpglass.report("b.wgr", "a.wgr"), warpglass.report("both.wgr")):
        assert [figures(report, job) for job in (1, 2)] == [of_halo(2, 0), of_halo(2, 1)]


@each_mpi
def test_jobs_are_told_apart_without_tracing_mpi_and_a_ranks_programs_are_not(warpglass, mpi):
    job = launch(mpi, 2, "sh", "-c", '"$0" leaf; "$1" --size 64 --steps 3', program("habits"), mpi.example())
    assert warnings_of(record_script(warpglass, job, "nvtx").report) == {}
    report = record_script(warpglass, f"{job}; {job}", "nvtx").report
    assert warnings_of(report)["several_jobs"].startswith("this run has 2 jobs")
    assert value_in_job(report, 2, "SELECT count(*) FROM ranges WHERE name = 'step'") == (6,)


@each_mpi
def test_ranks_that_end_before_record_sees_them_keep_their_job(warpglass, mpi):
    job = launch(mpi, 2, program("habits"), "leaf")
    report = record_script(warpglass, f"kill -STOP $PPID; {job}; {job}; kill -CONT $PPID", "nvtx").report
    assert report.column("SELECT count(*) FROM launched_processes GROUP BY launcher_job") == [2, 2]
    assert [value_in_job(report, job, "SELECT count(*) FROM ranges") for job in (1, 2)] == [(2,), (2,)]
