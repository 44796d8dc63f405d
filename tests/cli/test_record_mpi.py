"""What `--trace mpi` records, under both ABIs and from each language."""

import subprocess
import sys

import pytest

from support.mpi import MPICH, OPEN_MPI, each_mpi
from support.paths import ROOT

QUIET = ("--trace", "mpi,nvtx", "-q")
MESSAGES = """SELECT sender, receiver, tag, bytes, count(*) FROM messages
              WHERE send_ns <= receive_ns AND wait_ns <= receive_ns GROUP BY 1, 2, 3, 4 ORDER BY 4, 1"""


def record_cleanly(warpglass, mpi, ranks, *program):
    recording = mpi.record(warpglass, ranks, *program, options=QUIET)
    assert (recording.status, recording.stderr) == (0, "")
    return recording.report


@each_mpi
@pytest.mark.parametrize("ranks", [1, 2, 4, 16])
def test_halo_exchange_has_the_counts_of_its_arithmetic(warpglass, tmp_path, mpi, ranks):
    size, steps = 64, 3
    recording = mpi.record(warpglass, ranks, mpi.example(), "--size", size, "--steps", steps)
    assert (recording.status, recording.stdout) == (0, "energy after 3 steps: 0.430526\n")
    assert recording.stderr.count("the report is run.wgr") == 1
    assert "warning" not in recording.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["run.wgr"]

    report = recording.report
    ways = [(rank, (rank + step) % ranks, tag) for rank in range(ranks) for tag, step in enumerate([-1, 1])]
    assert sorted(report.rows(MESSAGES)) == sorted((*way, 8 * size, steps) for way in ways)
    assert report.rows(
        "SELECT operation, count(*), sum(input_bytes), sum(output_bytes) FROM collectives GROUP BY 1"
    ) == [("allreduce", ranks * steps, 8 * ranks * steps, 8 * ranks * steps), ("reduce", ranks, 8 * ranks, 8)]
    each_step = {"MPI_Irecv": 2, "MPI_Isend": 2, "MPI_Waitall": 1, "MPI_Allreduce": 1}
    calls = {name: count * steps for name, count in each_step.items()}
    calls |= {"MPI_Init_thread": 1, "MPI_Reduce": 1, "MPI_Finalize": 1}
    counted = report.rows("SELECT name, count(*) FROM ranges WHERE kind = 'mpi' GROUP BY 1")
    assert dict(counted) == {name: count * ranks for name, count in calls.items()}
    assert report.rows(
        "SELECT process, rank, world_size, max_rss_bytes > 0, user_ns + system_ns > 0, usage_sampled FROM processes"
    ) == [(rank, rank, ranks, 1, 1, 0) for rank in range(ranks)]


@each_mpi
def test_every_way_to_send_and_receive(warpglass, mpi):
    report = record_cleanly(warpglass, mpi, 2, mpi.scenarios, "messages")
    tags = {1: 1, 2: 1, 3: 1, 4: 1, 5: 2, 6: 3, 7: 4, 8: 5, 9: 6, 10: 7, 11: 7, 24: 8, 30: 9, 40: 10, 41: 10, 50: 11}
    tags |= {size: size for size in range(12, 17)}
    expected = [(0, 1, tag, size, {9: 3, 30: 100}.get(size, 1)) for size, tag in sorted(tags.items())]
    expected += [(1, 0, 11, 51, 1), (0, 1, 12, 60, 1), (1, 0, 12, 60, 1)]
    if report.value("SELECT count(*) FROM ranges WHERE name = 'MPI_Isendrecv_c'"):
        expected += [(0, 1, 13, 70, 1), (1, 0, 13, 70, 1)]
    assert report.rows(MESSAGES) == expected

    # The program marks what each of some waits has really got. The next wait can have the mark's own time.
    last_before_mark = """SELECT name, (SELECT bytes FROM messages WHERE receive_ns <= marks.start_ns AND receiver = 1
                          AND wait_ns < marks.start_ns ORDER BY receive_ns DESC LIMIT 1) AS bytes
                          FROM marks ORDER BY start_ns"""
    assert report.rows(last_before_mark) == [(str(size), size) for size in [4, 3, 2, 1, 11, 41]]
    assert report.value(
        """SELECT count(*) FROM messages m WHERE NOT EXISTS (SELECT 1 FROM ranges WHERE start_ns = m.wait_ns
           AND end_ns = m.receive_ns AND thread = m.receive_thread)
           OR NOT EXISTS (SELECT 1 FROM ranges WHERE start_ns = m.send_ns AND thread = m.send_thread)"""
    ) == 0  # fmt: skip


# Input and output bytes of ranks 0, 1 and 2, and the root.
ON_THE_WORLD = [
    ("barrier", "0,0,0", "0,0,0", None),
    ("bcast", "0,20,0", "20,0,20", 1),
    ("reduce", "24,24,24", "0,0,24", 2),
    ("allreduce", "8,8,8", "8,8,8", None),
    ("scan", "4,4,4", "4,4,4", None),
    ("exscan", "4,4,4", "0,4,4", None),
    ("gather", "8,8,8", "24,0,0", 0),
    ("gatherv", "4,8,12", "24,0,0", 0),
    ("scatter", "0,24,0", "8,8,8", 1),
    ("scatterv", "0,24,0", "4,8,12", 1),
    ("allgather", "4,4,4", "12,12,12", None),
    ("allgatherv", "4,8,12", "24,24,24", None),
    ("alltoall", "24,24,24", "24,24,24", None),
    ("alltoallv", "24,24,24", "12,24,36", None),
    ("alltoallw", "13,13,13", "3,12,24", None),
    ("reduce_scatter", "24,24,24", "4,8,12", None),
    ("reduce_scatter_block", "24,24,24", "8,8,8", None),
    ("iallreduce", "16,16,16", "16,16,16", None),
]
OF_MPI_4 = [("allgatherv", "4,8,12", "24,24,24", None), *[("ibcast", "4,0,0", "0,4,4", 0)] * 2]


@each_mpi
def test_collectives_communicators_windows_and_files(warpglass, mpi):
    report = record_cleanly(warpglass, mpi, 3, mpi.scenarios, "collectives")

    def collectives(where):
        return report.rows(
            f"""SELECT operation, group_concat(input_bytes), group_concat(output_bytes), group_concat(DISTINCT root) + 0
                FROM (SELECT * FROM collectives WHERE {where} ORDER BY process)
                GROUP BY communicator, sequence ORDER BY min(start_ns + 1e12 * process)"""
        )

    has_mpi_4 = report.value("SELECT count(*) FROM ranges WHERE name = 'MPI_Bcast_init'") > 0
    assert collectives("communicator = 0 AND range_path = 'world'") == ON_THE_WORLD + OF_MPI_4 * has_mpi_4
    assert collectives("communicator != 0") == [
        *[("barrier", "0,0,0", "0,0,0", None)] * 2,
        ("bcast", "3,0,0", "0,3,0", 2),
        ("neighbor_allgather", "4,4,4", "8,8,8", None),
    ]
    assert report.column("SELECT DISTINCT data_type FROM collectives WHERE operation = 'reduce'") == ["MPI_DOUBLE"]
    assert report.rows("SELECT name, size, ranks, first_group FROM communicators ORDER BY name") == [
        ("MPI_COMM_WORLD", 3, "0-2", None),
        ("MPI_Cart_create", 3, "0-2", None),
        *[("MPI_Comm_dup", 3, "0-2", None)] * 2,
        ("MPI_Intercomm_create", 3, "1-2,0", 1),
        ("even", 2, "2,0", None),
        ("odd", 1, "1", None),
    ]
    assert report.rows(
        """SELECT name, sender, receiver, bytes FROM messages JOIN communicators USING (communicator)
           WHERE send_ns <= receive_ns ORDER BY bytes"""
    ) == [("even", 2, 0, 1), ("MPI_Intercomm_create", 1, 0, 2)]
    assert report.rows(
        "SELECT name, moved_bytes, count(*) FROM ranges WHERE moved_bytes IS NOT NULL GROUP BY 1, 2 ORDER BY 2"
    ) == [
        ("MPI_Put", 0, 3),
        ("MPI_Put", 12, 3),
        ("MPI_Get", 16, 3),
        ("MPI_Accumulate", 20, 3),
        ("MPI_File_read_at", 30, 3),
        ("MPI_File_write_at_all", 100, 3),
    ]


@each_mpi
def test_nothing_moves_to_or_from_proc_null(warpglass, mpi):
    report = record_cleanly(warpglass, mpi, 3, mpi.scenarios, "edges")
    moved = report.rows("SELECT input_bytes, output_bytes FROM collectives ORDER BY operation, process")
    assert moved == [(4, 4), (4, 8), (4, 4), (8, 4), (12, 12), (4, 8)]


@each_mpi
def test_threads_that_share_handles(warpglass, mpi):
    report = record_cleanly(warpglass, mpi, 1, mpi.scenarios, "threads")
    assert report.rows(
        """SELECT count(*), count(DISTINCT send_thread), sum(send_thread = receive_thread AND send_ns <= wait_ns)
           FROM messages"""
    ) == [(800, 4, 800)]


@each_mpi
def test_program_with_its_own_wrapper_keeps_it(warpglass, mpi):
    recording = mpi.record_outside(warpglass, 1, mpi.scenarios, "own_wrapper")
    assert (recording.status, recording.stdout) == (0, "wrapped\n")
    assert recording.report.rows(MESSAGES) == [(0, 0, 0, 3, 1)]


@each_mpi
def test_fortran_through_all_three_bindings(warpglass, tmp_path, mpi):
    source = ROOT / "tests/cli/programs/ranks.f90"
    _ = mpi.scenarios
    subprocess.run([mpi.tool("mpif90"), "-w", "-o", "ranks", source], cwd=tmp_path, check=True, timeout=60)
    report = record_cleanly(warpglass, mpi, 2, "./ranks")
    assert report.rows(MESSAGES) == [(0, 1, tag, 4 * tag, 1) for tag in (1, 2, 3)]
    assert report.rows("SELECT operation, input_bytes, data_type FROM collectives WHERE process = 0 ORDER BY 2") == [
        (operation, 4 * count, "MPI_INTEGER") for count, operation in enumerate(["bcast", "allreduce", "allgather"], 1)
    ]
    assert report.value("SELECT count(*) FROM ranges") == 2 * 11


MPI4PY = """
from mpi4py import MPI
world = MPI.COMM_WORLD
if world.rank == 0:
    world.Send(bytes(24), 1, 1)
    world.send("pickled", 1, 2)
else:
    world.Irecv(bytearray(64)).Wait()
    assert world.recv() == "pickled"
world.Barrier()
"""


def test_mpi4py(warpglass):
    ask = "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; print(MPI.get_vendor()[0])"
    for python in (sys.executable, "/usr/bin/python3"):
        vendor = subprocess.run([python, "-c", ask], capture_output=True, text=True, timeout=60, check=False).stdout
        if vendor:
            break
    else:
        pytest.skip("needs the Python package mpi4py")
    report = record_cleanly(warpglass, OPEN_MPI if "Open" in vendor else MPICH, 2, python, "-c", MPI4PY)
    first, second = sorted(report.rows(MESSAGES))
    assert (first, second[:3]) == ((0, 1, 1, 24, 1), (0, 1, 2))
    assert report.column("SELECT operation FROM collectives") == ["barrier"] * 2
    assert report.value("SELECT count(finalize_ns) FROM mpi_ranks") == 2


@pytest.mark.parametrize(("name", "ranks", "slow", "kernels"), [("h100-halo", 4, 2, 80), ("halo-16", 16, 5, 0)])
def test_stored_jobs_have_their_known_answers(warpglass, name, ranks, slow, kernels):
    report = warpglass.report(ROOT / "tests" / "fixtures" / f"{name}.wgr")
    (found,) = report.stats("efficiency")["efficiency"]
    messages = 2 * ranks * 20
    assert (found["messages"], found["message_bytes"], found["blamed_rank"]) == (messages, messages * 8 * 2048, slow)
    assert report.value("SELECT count(*) FROM kernels WHERE range_path = 'step/relax'") == kernels


def test_program_without_mpi_is_told(record):
    recording = record("true", options=QUIET)
    assert recording.status == 0
    assert "no process was seen to call MPI_Init" in recording.stderr
