"""Runs a command under a time limit, and logs it so that a failed test shows what happened."""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn

import pytest

TIMEOUT_S = 60.0
LOGGED_CHARACTERS = 2500
ORPHAN_GRACE_S = 2.0

Argument = str | int | float | Path
Environment = Mapping[str, str | Path | None]  # added to ours; None removes a variable


@dataclass(frozen=True)
class Result:
    status: int  # negative: killed by that signal
    stdout: str
    stderr: str


class _Output:
    """Collects what comes out of a pipe."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._data = bytearray()
        self._closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._read, args=(pipe,), daemon=True).start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while not self._closed:
                chunk = os.read(pipe.fileno(), 1 << 16)
                with self._changed:
                    self._data += chunk
                    self._closed = not chunk
                    self._changed.notify_all()

    def text(self) -> str:
        with self._changed:
            return self._data.decode(errors="replace")

    def wait_for(self, text: str, count: int, timeout: float) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self.text().count(text) >= count, timeout)
            return self.text().count(text) >= count

    def wait_until_closed(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed, timeout)


class Process:
    """A running command in a process group of its own, like a shell's foreground job."""

    def __init__(self, command: Sequence[Argument], cwd: Path, env: Environment | None = None) -> None:
        self.command = [str(argument) for argument in command]
        merged = dict([*os.environ.items(), *(env or {}).items()])
        variables = {name: str(value) for name, value in merged.items() if value is not None}
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(
            self.command, cwd=cwd, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self.pid = self._child.pid
        self._stdin = self._child.stdin
        self._stdout = _Output(self._child.stdout)
        self._stderr = _Output(self._child.stderr)

    @property
    def stdout(self) -> str:
        return self._stdout.text()

    @property
    def stderr(self) -> str:
        return self._stderr.text()

    def is_running(self) -> bool:
        return self._child.poll() is None

    def send(self, line: str = "") -> None:
        self._stdin.write(f"{line}\n".encode())
        self._stdin.flush()

    def expect(self, text: str, count: int = 1, timeout: float = TIMEOUT_S) -> None:
        """Waits until standard output has shown `text` that many times."""
        if not self._stdout.wait_for(text, count, timeout):
            self._give_up(f"did not print {text!r} {count} time(s) within {timeout} s")

    def signal(self, number: int) -> None:
        """Signals the command alone, as `kill` does."""
        self._child.send_signal(number)

    def signal_group(self, number: int) -> None:
        """Signals the command and all under it, as a terminal does."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def wait(self, timeout: float = TIMEOUT_S, *, close_stdin: bool = True) -> Result:
        if close_stdin:
            self._close_stdin()
        try:
            status = self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            self._give_up(f"was still running after {timeout} s")
        self._stdout.wait_until_closed(ORPHAN_GRACE_S)
        self._stderr.wait_until_closed(ORPHAN_GRACE_S)
        self._log()
        return Result(status, self.stdout, self.stderr)

    def kill(self) -> None:
        """Ends the command and whatever it has left in its group."""
        if self.is_running():
            self._log()
        self.signal_group(signal.SIGKILL)
        self._close_stdin()
        self._child.wait()

    def _close_stdin(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._stdin.close()

    def _give_up(self, reason: str) -> NoReturn:
        if not self.is_running():
            self._log()
        self.kill()
        pytest.fail(f"{shlex.join(self.command)} {reason}\n{_shortened(self.stderr)}", pytrace=False)

    def _log(self) -> None:
        status = "still running" if self.is_running() else f"status {self._child.returncode}"
        print(f"$ {shlex.join(self.command)}  # {status}")
        for label, text in (("stdout", self.stdout), ("stderr", self.stderr)):
            if text.strip():
                print(f"[{label}] {_shortened(text)}")


def _shortened(text: str) -> str:
    half = LOGGED_CHARACTERS // 2
    return text.strip() if len(text) <= LOGGED_CHARACTERS else f"{text[:half]}\n[...]\n{text[-half:].rstrip()}"
