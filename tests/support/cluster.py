"""Two hosts on this machine, and a Slurm for them.

Each has its own name, network, processes and monotonic clock. One cable joins them, and none leads elsewhere.
"""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pytest

from support.process import TIMEOUT_S, Argument

HOSTS = {"head": "10.0.0.1", "other": "10.0.0.2"}
MONOTONIC_OFFSETS_S = {"head": 0, "other": 86_400}
PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"

_SPACES = {"net": "net", "uts": "uts", "ipc": "ipc", "time": "time_for_children"}
_SLURM_CONF = """
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
NodeName=head,other CPUs=8
PartitionName=all Nodes=ALL Default=YES
"""


def require(*tools: str) -> None:
    if missing := [tool for tool in tools if not shutil.which(tool, path=PATH)]:
        pytest.skip(f"needs {', '.join(missing)}")


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Open MPI names its files by host and pid, which are the same in every cluster that runs beside this one.
        self.environment = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": PATH,
            "OMPI_MCA_orte_tmpdir_base": str(folder),
        }
        self._hosts: dict[str, subprocess.Popen[str]] = {}
        self._daemons: list[subprocess.Popen[bytes]] = []

    def on(self, host: str, folder: Path | None = None) -> list[Argument]:
        """Runs the words that follow there."""
        spaces = _SPACES | {"mount": "mnt", "pid": "pid_for_children"}
        pid = self._hosts[host].pid
        enter = [f"--{flag}=/proc/{pid}/ns/{name}" for flag, name in spaces.items()]
        return ["nsenter", *enter, "env", "-C", folder or self.folder]

    def run(self, host: str, *command: Argument) -> str:
        words = [str(word) for word in (*self.on(host), *command)]
        return subprocess.check_output(words, env=os.environ | self.environment, text=True, timeout=TIMEOUT_S)

    def remote_shell(self, kept: Iterable[str]) -> Path:
        """Stands in for ssh from `head`: starts the command on `other`, with no variables but those."""
        enter = " ".join(f"--{flag}={self._seen_from_hosts('other')}/{name}" for flag, name in _SPACES.items())
        variables = " ".join(f'{name}="${name}"' for name in ["PATH", "HOME", "OMPI_MCA_orte_tmpdir_base", *kept])
        script = self.folder / "remote-shell"
        script.write_text(
            '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\nshift\n'
            f'exec env -i {variables} nsenter {enter} sh -c "$*"\n'
        )
        script.chmod(0o755)
        return script

    def _seen_from_hosts(self, host: str) -> Path:
        return self.folder / f"proc/{self._hosts[host].pid}/ns"

    def _start(self) -> None:
        require("unshare", "nsenter", "ip")
        names = "".join(f"{address} {host}\n" for host, address in HOSTS.items())
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost\n{names}")
        for host, offset in MONOTONIC_OFFSETS_S.items():
            spaces = ["--net", "--uts", "--ipc", "--pid", "--mount-proc", "--time", f"--monotonic={offset}"]
            # A view of this machine's processes is kept, to reach the other host by.
            outside = f"mkdir -p {self.folder}/proc && mount --rbind /proc {self.folder}/proc"
            script = f"hostname {host} && mount --bind {self.folder}/hosts /etc/hosts && echo up && cat; true"
            command = ["unshare", "--mount", "sh", "-c", f'{outside} && exec "$@"', "-"]
            command += ["unshare", *spaces, "--kill-child", "sh", "-c", script]
            first = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            self._hosts[host] = first
            if first.stdout is None or first.stdout.readline() != "up\n":
                pytest.skip("needs leave to make network, process and time namespaces")
        other = self._seen_from_hosts("other") / "net"
        try:
            self.run("head", "ip", "link", "add", "name", "eth0", "type", "veth", "peer", "eth0", "netns", other)
        except subprocess.CalledProcessError:
            pytest.skip("needs a kernel with veth")
        for host, address in HOSTS.items():
            self.run(host, "sh", "-c", f"ip addr add {address}/24 dev eth0 && ip link set eth0 up && ip link set lo up")

    def start_slurm(self) -> None:
        require("munged", "slurmctld", "slurmd", "srun")
        (self.folder / "slurm.conf").write_text(_SLURM_CONF.format(folder=self.folder))
        (self.folder / "key").write_bytes(os.urandom(64))
        (self.folder / "key").chmod(0o600)
        files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        self._daemon("head", "munged", "-F", "-f", *(f"--{flag}={self.folder / name}" for flag, name in files.items()))
        wait_until((self.folder / "munge").exists)
        self._daemon("head", "slurmctld", "-D")
        for host in HOSTS:
            self._daemon(host, "slurmd", "-D")
        wait_until(lambda: self.run("head", "sinfo", "--noheader", "--format=%D %t").split() == ["2", "idle"])

    def _daemon(self, host: str, *command: Argument) -> None:
        words = [str(word) for word in (*self.on(host), *command)]
        with (self.folder / "daemons.log").open("ab") as log:
            self._daemons.append(subprocess.Popen(words, env=os.environ | self.environment, stdout=log, stderr=log))

    def _stop(self) -> None:
        for first in self._hosts.values():
            first.communicate()  # all of a host's processes end with its first
        for daemon in self._daemons:
            daemon.wait()


@contextlib.contextmanager
def two_hosts(folder: Path) -> Iterator[Cluster]:
    """Skips the test where they cannot be made."""
    cluster = Cluster(folder)
    try:
        cluster._start()
        yield cluster
    finally:
        cluster._stop()


def wait_until(condition: Callable[[], object], timeout: float = TIMEOUT_S) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"it did not happen within {timeout} s"
        time.sleep(0.05)
