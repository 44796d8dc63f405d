"""A user's program that is built with a sanitizer runs as it does without Warpglass."""

import subprocess

import pytest

from support.mpi import MPICH
from support.sanitizers import not_sanitized

pytestmark = not_sanitized("the collector has a run time of its own")

PROGRAM = """
#include <mpi.h>
int main(void) {
  MPI_Init(0, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
"""


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_with_the_libraries_that_are_preloaded(warpglass, tmp_path, compiler, sanitizer):
    (tmp_path / "app.c").write_text(PROGRAM)
    build = [MPICH.tool("mpicc"), f"-cc={compiler}", f"-fsanitize={sanitizer}", "-finstrument-functions", "app.c"]
    program = ["env", "LSAN_OPTIONS=detect_leaks=0", "./a.out"]
    is_built = subprocess.run(build, cwd=tmp_path, capture_output=True, check=False).returncode == 0
    if not is_built or MPICH.run(warpglass, 2, *program).status != 0:
        pytest.skip(f"needs {compiler} with -fsanitize={sanitizer}")
    recording = MPICH.record_outside(warpglass, 2, *program, options=["--trace", "mpi,functions", "--cpu", "-q"])
    assert recording.status == 0, recording.stderr
    assert ("has ThreadSanitizer" in recording.stderr) == (sanitizer == "thread")
    assert recording.report.value("SELECT count(*) FROM ranges WHERE name IN ('MPI_Barrier', 'main')") == 4
