"""A real sshd on loopback, with keys, a port and a home folder of its own. No file in ~/.ssh is read or written."""

import contextlib
import getpass
import os
import shlex
import shutil
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.nvtx import wait_until

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
needs_sshd = pytest.mark.skipif(not SSHD or not shutil.which("ssh"), reason="needs OpenSSH's server and client")


@dataclass(frozen=True)
class Sshd:
    home: Path
    config: Path
    log: Path
    destination: str = f"{getpass.getuser()}@server"

    @property
    def env(self) -> dict[str, str]:
        return {"WARPGLASS_SSH": shlex.join(["ssh", "-F", str(self.config)])}

    def logins(self) -> int:
        return self.log.read_text().count("Accepted publickey")


@contextlib.contextmanager
def running_sshd(folder: Path, *settings: str) -> Iterator[Sshd]:
    """Each command runs in `home`, after `home`/profile if there is one."""
    sshd = Sshd(folder / "home", folder / "ssh_config", folder / "log")
    sshd.home.mkdir(parents=True)
    sshd.log.touch()
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    sshd.config.write_text(f"""
        HostName 127.0.0.1
        Port {port}
        IdentityFile {folder}/user
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile {folder}/known_hosts
        GlobalKnownHostsFile none
        KexAlgorithms curve25519-sha256
        BatchMode yes
        """)
    extra = "\n".join(settings)
    (folder / "sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {folder}/host
        AuthorizedKeysFile {folder}/user.pub
        AuthenticationMethods publickey
        PidFile none
        StrictModes no
        PermitUserRC no
        SetEnv HOME={sshd.home}
        ForceCommand cd; test ! -f profile || . ./profile; eval "$SSH_ORIGINAL_COMMAND"
        {extra}
        """)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # it refuses to start without
    server = subprocess.Popen([str(SSHD), "-D", "-f", folder / "sshd_config", "-E", sshd.log])
    try:
        wait_until(lambda: "Server listening" in sshd.log.read_text() or server.poll() is not None)
        assert server.poll() is None, sshd.log.read_text()
        yield sshd
    finally:
        server.terminate()
        server.wait()
