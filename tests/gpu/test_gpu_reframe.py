"""The ready ReFrame checks on a GPU."""

import pytest

from support.paths import BUILD
from support.reframe import READY_CHECKS, figures_of, needs_reframe, run_reframe

pytestmark = [pytest.mark.gpu, needs_reframe]


@pytest.mark.parametrize(
    ("check", "program", "needs"),
    [("Halo", "halo_cuda", "nvcc"), ("Jacobi", "acc_jacobi_gpu", "gcc-offload-nvptx")],
    ids=["cuda", "openacc"],
)
def test_the_ready_checks_pass(warpglass, check, program, needs):
    if not (BUILD / "examples" / program).exists():
        pytest.skip(f"needs a build with MPI and {needs}")
    cases = run_reframe(warpglass, READY_CHECKS, "mpirun", "--name", check, "--exclude", "%gpu=False")
    assert {name: (case["result"], case["fail_reason"]) for name, case in cases.items()} == {
        f"{check} %ranks={ranks} %gpu=True": ("pass", None) for ranks in (1, 2, 4)
    }
    for figures in map(figures_of, cases.values()):
        shares = [figures[name] for name in ("top_kernel", "copy_HtoD", "copy_DtoH")]
        assert min(shares) > 0
        assert sum(shares) <= 100.001
        assert figures["peak_device_memory"] >= 2 * 8 * 512 * 512 / 4  # one rank's two grids
