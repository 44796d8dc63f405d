"""Jobs on two hosts that are made of namespaces, launched through a remote shell and by a real Slurm."""

import shlex
import tempfile
from pathlib import Path

import pytest

from support.cluster import MONOTONIC_OFFSETS_S, two_hosts, wait_until
from support.mpi import MATCHED, MPICH, OPEN_MPI, environment, recorder, warnings_of

# MPICH 4.0 can hang in MPI_Finalize over TCP, so only its failing jobs span the hosts.
OVER_TCP = environment({"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_oob_tcp_if_include": "eth0", "UCX_TLS": "tcp,self"})
RECORD = ("--trace", "mpi", "-q")
both_ways = pytest.mark.parametrize("outside", [False, True], ids=["launcher_record", "record_launcher"])


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory() as folder, two_hosts(Path(folder)) as made:  # its sockets need short paths
        yield made


@pytest.fixture(scope="module")
def slurm(cluster):
    cluster.start_slurm()
    return cluster


def srun(mpi):
    return ["srun", "-N2", "-n3", "--kill-on-bad-exit", "--mpi=pmix" if mpi is OPEN_MPI else "--mpi=pmi2"]


def command(launcher, outside, *job):
    return [*recorder(*RECORD), *launcher, *job] if outside else [*launcher, *recorder(*RECORD), *job]


def start(warpglass, cluster, *words):
    return warpglass.start_program(
        *cluster.on("head", warpglass.folder), *words, env={**OVER_TCP, **cluster.environment}
    )


def assert_whole(report):
    assert warnings_of(report) == {}
    assert report.rows(MATCHED) == [(60, 60)]
    assert report.column("SELECT host FROM processes WHERE rank >= 0 ORDER BY rank") == ["head", "head", "other"]
    origins = dict(report.rows("SELECT host, min(origin_ns) FROM job_parts GROUP BY 1"))
    assert origins["other"] - origins["head"] == pytest.approx(MONOTONIC_OFFSETS_S["other"] * 1e9, abs=60e9)
    assert report.value("SELECT max(abs(offset_ns)) FROM clock_corrections") < 1e9


@both_ways
def test_mpirun_through_a_remote_shell(warpglass, cluster, outside):
    launcher = [*OPEN_MPI.launcher(3, "head:2,other"), "--mca", "plm_rsh_agent", cluster.remote_shell(OVER_TCP)]
    result = start(warpglass, cluster, *command(launcher, outside, OPEN_MPI.scenarios, "ring", 20)).wait()
    assert (result.status, result.stderr) == (0, "")
    assert_whole(warpglass.report())


@both_ways
def test_srun(warpglass, slurm, outside):
    result = start(warpglass, slurm, *command(srun(OPEN_MPI), outside, OPEN_MPI.scenarios, "ring", 20)).wait()
    assert (result.status, result.stderr) == (0, "")
    assert_whole(warpglass.report())


def test_srun_with_a_file_for_each_rank(warpglass, tmp_path, slurm):
    record = recorder(*RECORD, output="run%q{SLURM_PROCID}")
    assert start(warpglass, slurm, *srun(OPEN_MPI), *record, OPEN_MPI.scenarios, "ring", 20).wait().status == 0
    assert sorted(file.name for file in tmp_path.iterdir()) == ["run0.wgr", "run1.wgr", "run2.wgr"]
    assert_whole(warpglass.report("."))


def test_two_steps_under_one_record(warpglass, slurm):
    steps = [shlex.join(map(str, [*srun(OPEN_MPI), OPEN_MPI.scenarios, "ring", rounds])) for rounds in (10, 20)]
    assert start(warpglass, slurm, *recorder(*RECORD), "sh", "-c", ";".join(steps)).wait().status == 0
    report = warpglass.report()
    assert list(warnings_of(report)) == ["several_jobs"]
    assert [report.stats("efficiency", options=["--job", job])["efficiency"][0]["messages"] for job in (1, 2)] == [
        30,
        60,
    ]


@both_ways
@pytest.mark.parametrize("mpi", [OPEN_MPI, MPICH], ids=lambda mpi: mpi.name)
def test_abort_under_srun_keeps_every_ranks_messages(warpglass, slurm, mpi, outside):
    assert start(warpglass, slurm, *command(srun(mpi), outside, mpi.scenarios, "abort_job")).wait().status != 0
    warnings = warnings_of(warpglass.report())
    assert warnings["mpi_abort"].startswith("rank 1 called MPI_Abort with code 7")
    assert warnings.keys() <= {"mpi_abort", "cut_short"}
    assert warpglass.report().rows(MATCHED) == [(30, 30)]


@both_ways
def test_scancel_leaves_a_whole_report(warpglass, tmp_path, slurm, outside):
    line = shlex.join(map(str, command(srun(OPEN_MPI), outside, OPEN_MPI.scenarios, "hang")))
    job = start(warpglass, slurm, "sbatch", "--parsable", "-N2", "-n3", "-o", "out", "--wrap", line).wait().stdout
    wait_until(lambda: (tmp_path / "out").exists() and (tmp_path / "out").read_text().count("waiting") == 3)
    slurm.run("head", "scancel", job.strip())
    wait_until(lambda: slurm.run("head", "squeue", "--noheader") == "")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["out", "run.wgr"]
    assert list(warnings_of(warpglass.report())) == ["rank_ended"]
    assert warpglass.report().rows(MATCHED) == [(30, 30)]
