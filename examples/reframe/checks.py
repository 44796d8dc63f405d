"""Ready ReFrame checks of two example programs. See docs/ranks.md.

PYTHONPATH=python reframe -c examples/reframe/checks.py --run --performance-report
"""

import os
import shlex
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
import warpglass.reframe as wg
from reframe.core.builtins import parameter, run_after, run_before, sanity_function, variable

BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR") or Path(__file__).resolve().parents[2] / "build").resolve()


class Example(rfm.RunOnlyRegressionTest, wg.Recorded):
    ranks = parameter([1, 2, 4])
    gpu = parameter([False, True])
    examples = variable(str, value=str(BUILD / "examples"))
    size = variable(int, value=512)
    steps = variable(int, value=50)

    def __init__(self) -> None:
        self.valid_systems = ["*"]
        self.valid_prog_environs = ["*"]
        self.num_tasks = self.ranks
        self.env_vars = {"OMP_NUM_THREADS": "2"}
        if self.gpu:
            self.num_gpus_per_node = 1

    def use(self, program: str, *arguments: object) -> None:
        path = Path(self.examples, program)
        self.skip_if(not path.exists(), f"{path} is not built")
        self.executable = shlex.quote(str(path))
        self.executable_opts = list(map(str, arguments))

    def is_whole(self, *paradigms: str) -> list[Any]:
        return [wg.assert_complete(), wg.assert_ranks(self.ranks), wg.assert_paradigms(*paradigms)]


@rfm.simple_test
class Halo(Example):
    """MPI and OpenMP, and with `gpu` CUDA."""

    @run_after("setup")
    def choose_program(self) -> None:
        self.use("halo_cuda" if self.gpu else "halo", "--size", self.size, "--steps", self.steps)
        self.trace = "mpi,openmp,nvtx" + (",cuda" if self.gpu else "")
        self.record_options = ["--llvm-openmp"]  # GCC's own runtime reports nothing

    @sanity_function
    def has_every_message(self) -> Any:
        messages = 2 * self.ranks * self.steps
        return sn.all(
            [
                sn.assert_found(rf"^energy after {self.steps} steps", self.stdout),
                *self.is_whole("mpi", "openmp", *(["cuda", "gpu"] if self.gpu else [])),
                sn.assert_eq(wg.figure("efficiency", "messages"), messages),
                sn.assert_eq(wg.figure("efficiency", "message_bytes"), messages * 8 * self.size),
            ]
        )

    @run_before("performance")
    def choose_figures(self) -> None:
        self.perf_variables = wg.rank_figures("mpi", "openmp", *(["cuda"] if self.gpu else []))
        self.perf_variables["exchange"] = sn.make_performance_function(wg.region_share("^exchange$", True), "%")
        if self.gpu:
            self.perf_variables.update(wg.gpu_figures("HtoD", "DtoH"))


@rfm.simple_test
class Jacobi(Example):
    """MPI and OpenACC, on the host or with `gpu` offloaded."""

    @run_after("setup")
    def choose_program(self) -> None:
        self.use("acc_jacobi_gpu" if self.gpu else "acc_jacobi", self.size, self.steps)
        self.trace = "mpi,openacc" + (",cuda" if self.gpu else "")
        if self.gpu:
            self.env_vars["ACC_DEVICE_TYPE"] = "nvidia"  # or it would fall back to the host without a word

    @sanity_function
    def has_both_paradigms(self) -> Any:
        return sn.all(self.is_whole("mpi", "openacc", *(["gpu"] if self.gpu else [])))

    @run_before("performance")
    def choose_figures(self) -> None:
        self.perf_variables = wg.rank_figures("mpi", "openacc")
        for construct in ("compute", "update"):
            share = wg.region_share(f"^acc {construct}", inclusive=True)
            self.perf_variables[f"acc_{construct}"] = sn.make_performance_function(share, "%")
        if self.gpu:
            self.perf_variables.update(wg.gpu_figures("HtoD", "DtoH"))
