"""Several MPI ranks on one GPU."""

import pytest

from support.mpi import each_mpi

pytestmark = pytest.mark.gpu

RANKS, SIZE, STEPS = 4, 1024, 40


@each_mpi
@pytest.mark.parametrize("outside", [False, True], ids=["mpirun_record", "record_mpirun"])
def test_ranks_that_share_a_gpu_record_mpi_and_cuda_together(warpglass, mpi, outside):
    job = [mpi.example("halo_cuda"), "--size", SIZE, "--steps", STEPS, "--slow-rank", 2]
    record = mpi.record_outside if outside else mpi.record
    recording = record(warpglass, RANKS, *job, options=["--trace", "mpi,cuda,nvtx"])
    assert recording.status == 0
    assert "warpglass: warning" not in recording.stderr
    assert recording.stdout == mpi.run(warpglass, 1, mpi.example(), *job[1:]).stdout

    report = recording.report
    assert report.rows("SELECT count(*), sum(bytes) FROM messages WHERE send_ns <= receive_ns") == [
        (2 * RANKS * STEPS, 2 * RANKS * STEPS * 8 * SIZE)
    ]
    assert report.rows(
        "SELECT rank, range_path, count(*) FROM kernels JOIN processes USING (process) GROUP BY 1, 2"
    ) == [(rank, "step/relax", STEPS) for rank in range(RANKS)]
    assert report.rows("SELECT direction, count(*) FROM copies WHERE range_path = 'step/exchange' GROUP BY 1") == [
        (direction, 2 * RANKS * STEPS) for direction in ("DtoH", "HtoD")
    ]
