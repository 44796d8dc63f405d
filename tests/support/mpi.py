"""Running jobs under Open MPI and MPICH, with all ranks on this host and nothing but loopback between them."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.paths import BUILD, built
from support.process import Argument, Environment, Result
from support.warpglass import Recording, Report, Warpglass

MATCHED = "SELECT count(*), sum(send_ns <= receive_ns) FROM messages"

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_pml": "ob1",
    "HWLOC_COMPONENTS": "-gl,-opencl,-pci",
    "UCX_MEM_EVENTS": "no",  # its patching of mmap crashes a program that has Clang's sanitizers
    "UCX_TLS": "sm,self",
}


@dataclass(frozen=True)
class Mpi:
    name: str

    def tool(self, name: str) -> str:
        """Its `mpirun` or `mpif90`. Skips the test if there is none."""
        found = shutil.which(f"{name}.{self.name}") or shutil.which(name)
        if not found:
            pytest.skip(f"needs {self.name}'s {name}")
        return found

    def _built(self, path: str) -> Path:
        if not (BUILD / path).exists():
            pytest.skip(f"needs {self.name}, and a build that has found it")
        return built(path)

    def program(self, name: str) -> Path:
        return self._built(f"tests/programs/{name}_{self.name}")

    @property
    def scenarios(self) -> Path:
        return self.program("ranks")

    def example(self, name: str = "halo") -> Path:
        return self._built(f"examples/{self.name}/{name}")

    def launcher(self, ranks: int, hosts: str = "") -> list[Argument]:
        if self.name == "openmpi":
            return [
                self.tool("mpirun"),
                "--oversubscribe",
                "--bind-to",
                "none",
                "-H",
                hosts or "localhost",
                "-n",
                ranks,
            ]
        return [self.tool("mpirun"), "-hosts", hosts or "127.0.0.1", "-iface", "lo", "-n", ranks]

    @property
    def rank_variable(self) -> str:
        return "OMPI_COMM_WORLD_RANK" if self.name == "openmpi" else "PMI_RANK"

    def run(self, warpglass: Warpglass, ranks: int, *command: Argument, env: Environment | None = None) -> Result:
        return warpglass.start_program(*self.launcher(ranks), *command, env=environment(env)).wait()

    def record(
        self, warpglass: Warpglass, ranks: int, *program: Argument, options: Sequence[Argument] = ("--trace", "mpi")
    ) -> Recording:
        """`mpirun warpglass record -o run -- PROGRAM`"""
        result = self.run(warpglass, ranks, *recorder(*options), *program)
        return Recording(result.status, result.stdout, result.stderr, warpglass.report())

    def record_outside(
        self, warpglass: Warpglass, ranks: int, *program: Argument, options: Sequence[Argument] = ("--trace", "mpi")
    ) -> Recording:
        """`warpglass record -o run -- mpirun PROGRAM`"""
        return warpglass.record(*self.launcher(ranks), *program, options=options, env=environment())


OPEN_MPI = Mpi("openmpi")
MPICH = Mpi("mpich")
each_mpi = pytest.mark.parametrize("mpi", [OPEN_MPI, MPICH], ids=lambda mpi: mpi.name)


def environment(more: Environment | None = None) -> Environment:
    return {**_ENVIRONMENT, **(more or {})}


def recorder(*options: Argument, output: str = "run") -> list[Argument]:
    return [built("bin/warpglass"), "record", "-o", output, *options, "--"]


def warnings_of(report: Report, *options: Argument) -> dict[str, str]:
    result = report.warpglass("stats", *report.paths, "--report", "overview", "--format", "json", *options)
    assert result.status == 0, result.stderr
    return {warning["code"]: warning["message"] for warning in json.loads(result.stdout).get("warnings", [])}


def remote_shell(folder: Path) -> Path:
    """Stands in for ssh: runs the command here, with a bare environment, and as host `node-N` for 127.0.0.N."""
    rename = ["unshare", "--user", "--map-root-user", "--uts"]
    for command in (["unshare", "--uts"], rename):
        if shutil.which("unshare") and not subprocess.run([*command, "hostname", "x"], check=False).returncode:
            kept = " ".join(f'{name}="${name}"' for name in ["PATH", "HOME", *_ENVIRONMENT])
            script = folder / "remote-shell"
            script.write_text(
                '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\nhost=node-${1##*.}\nshift\n'
                f'exec env -i {kept} {" ".join(command)} sh -c "hostname $host; $*"\n'
            )
            script.chmod(0o755)
            return script
    pytest.skip("needs leave to make a namespace with another host name")
