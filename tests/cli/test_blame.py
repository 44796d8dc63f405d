"""Real programs with a planted slow rank or thread, which must be the one that is named."""

import ctypes.util
import re

import pytest

from support.mpi import OPEN_MPI, each_mpi
from support.paths import BUILD, built

LATE_NS = 250e6
RECEIVERS = ("ssend", "large_send", "isend", "tested_send")
SENDERS = ("probe", "mprobe", "iprobe", "test")


def record(warpglass, mpi, scenario):
    program = mpi.program("held_up")
    return mpi.record_outside(warpglass, 3, program, scenario, options=("--trace", "mpi,nvtx", "-q"))


def codes(tables):
    return [warning["code"] for warning in tables["warnings"]]


@each_mpi
def test_every_way_to_be_held_up_leads_to_the_slow_rank(warpglass, mpi):
    recording = record(warpglass, mpi, "every_way")
    assert recording.status == 0, recording.stderr
    report = recording.report
    ways = report.rows("SELECT name, start_ns, end_ns FROM ranges WHERE kind = 'nvtx'")
    assert len(ways) >= 17
    for way, start, end in ways:
        ranks = report.stats("ranks", options=["--from", f"{start}ns", "--to", f"{end}ns"])["ranks"]
        column = "late_receiver" if way in RECEIVERS else "late_sender" if way in SENDERS else "collective_wait"
        assert ranks[1][f"{column}_ns"] > LATE_NS / 2, (way, ranks)
        assert ranks[2]["caused_ns"] > max(LATE_NS, ranks[1]["caused_ns"]), (way, ranks)

    (found,) = report.stats("efficiency")["efficiency"]
    assert (found["blamed_rank"], found["busiest_rank"]) == (2, 2)
    assert re.search(r"1\. A straggling rank(.*\n){1,2}.*rank 2 only", warpglass("advise", report.path).stdout)


@each_mpi
def test_blame_for_unexplained_time_in_mpi_is_called_uncertain(warpglass, mpi):
    report = record(warpglass, mpi, "unknown_way").report
    tables = report.stats("ranks")
    assert tables["ranks"][1]["unexplained_ns"] > 2 * LATE_NS
    (doubt,) = [each["message"] for each in tables["warnings"] if each["code"] == "blame_uncertain"]
    assert doubt.startswith("Rank 1 spends")


@each_mpi
def test_the_rank_that_the_others_hang_for_is_blamed(warpglass, mpi):
    report = record(warpglass, mpi, "hang").report
    tables = report.stats("efficiency", "waits")
    hangs = {(row["blamed_rank"], row["operation"]) for row in tables["waits"] if row["kind"] == "hang"}
    assert hangs == {(2, "MPI_Barrier"), (2, "MPI_Recv")}
    assert (tables["efficiency"][0]["blamed_rank"], tables["efficiency"][0]["busiest_rank"]) == (2, 2)
    assert "ranks_hung" in codes(tables)
    advice = warpglass("advise", report.path)
    assert "blame goes to rank 2" in " ".join((advice.stdout + advice.stderr).split())


@each_mpi
def test_a_straggler_is_found_where_ranks_meet_only_in_mpi_finalize(warpglass, mpi):
    report = mpi.record(warpglass, 3, mpi.program("held_up"), "never_meeting").report
    advice = warpglass("advise", report.path).stdout
    assert re.search(r"1\. A straggling rank(.*\n){1,2}.*rank 2 only", advice)
    assert "mpirun -n 3 warpglass record --trace mpi," in advice


def test_efficiencies_without_trace_mpi_come_with_a_warning(warpglass):
    program = OPEN_MPI.program("held_up")
    recording = OPEN_MPI.record(warpglass, 3, program, "never_meeting", options=["--trace", "nvtx"])
    assert "No communication was recorded" in recording.stderr
    for name in ("efficiency", "scaling"):
        assert "no_communication" in codes(recording.report.stats(name))


def test_ranks_with_nothing_to_record_do_not_speak_for_the_job(warpglass):
    recording = OPEN_MPI.record(warpglass, 3, OPEN_MPI.program("held_up"), "unknown_way", options=["--trace", "nvtx"])
    assert recording.report.column("SELECT name FROM ranges") == ["win_wait"]
    assert "warning: on one rank or more, nothing was recorded" in recording.stderr


@pytest.mark.skipif(not (BUILD / "tests/programs/slow_thread").exists(), reason="needs a build by GCC")
@pytest.mark.skipif(not ctypes.util.find_library("omp"), reason="needs LLVM's OpenMP runtime")
def test_the_slow_thread_is_named_with_its_region(warpglass):
    run = warpglass.record(built("tests/programs/slow_thread"), options=["--trace", "openmp", "--llvm-openmp"])
    assert "Waiting at OpenMP's barriers" in run.stderr
    tables = run.report.stats("barriers", "efficiency")
    uneven, even = tables["barriers"]
    assert (uneven["count"], uneven["threads"], uneven["blamed_thread"]) == (2, 4, int(run.stdout))
    assert uneven["load_balance"] < 0.6 < even["load_balance"]
    assert uneven["load_balance"] < tables["efficiency"][0]["thread_load_balance"] < even["load_balance"]
