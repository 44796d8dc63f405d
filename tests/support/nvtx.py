"""Recording the programs of tests/cli/programs, which use NVTX and no GPU."""

import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

from support.paths import built
from support.process import TIMEOUT_S, Argument, Environment, Result
from support.warpglass import Recording, Report, Warpglass

# With CUDA left out, `record` says the same with a GPU and without; with -q, all that it says is a problem.
NVTX_ONLY = ("--trace", "nvtx", "-q")


def program(name: str) -> Path:
    return built(f"tests/programs/{name}")


def record_cleanly(warpglass: Warpglass, *command: Argument, options: Sequence[Argument] = ()) -> Report:
    """Records a command that must succeed without a word from `record`."""
    recording = record_nvtx(warpglass, *command, options=options)
    assert (recording.status, recording.stderr) == (0, "")
    return recording.report


def record_nvtx(
    warpglass: Warpglass, *command: Argument, options: Sequence[Argument] = (), env: Environment | None = None
) -> Recording:
    return warpglass.record(*command, options=[*NVTX_ONLY, *options], env=env)


def record_after(warpglass: Warpglass, setup: str, *command: Argument) -> Result:
    """Records into run.wgr from a shell that has run `setup`."""
    record = [built("bin/warpglass"), "record", *NVTX_ONLY, "-o", "run", "--"]
    return run_after(warpglass, setup, *record, *command)


def run_after(warpglass: Warpglass, setup: str, *command: Argument) -> Result:
    return warpglass.start_program("bash", "-c", f'{setup}; exec "$@"', "bash", *command).wait()


def range_counts(report: Report) -> dict[str, int]:
    return dict(report.rows("SELECT name, count(*) FROM ranges GROUP BY name"))


def only_message(result: Result) -> str:
    lines = result.stderr.splitlines()
    assert len(lines) == 1 and lines[0].startswith("warpglass: "), result.stderr
    return lines[0]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail("the awaited condition never came about")
        time.sleep(0.02)


class Puppet:
    """A running recording of programs/puppet.c, in a session of its own."""

    def __init__(
        self, warpglass: Warpglass, *options: Argument, output: str = "run", env: Environment | None = None
    ) -> None:
        self.session = uuid.uuid4().hex
        self._warpglass = warpglass
        all_options = [*NVTX_ONLY, "--session", self.session, *options]
        self.record = warpglass.start_record(program("puppet"), options=all_options, output=output, env=env)
        self._answers = 0
        self.do("pid")
        self.pid = int(self.record.stdout.split()[1])

    def do(self, *orders: str) -> None:
        """Returns once the program has carried them out."""
        for order in orders:
            self.record.send(order)
        self._answers += len(orders)
        self.record.expect("ok\n", self._answers)

    def start(self) -> None:
        result = self._warpglass("start", self.session)
        assert (result.status, result.stdout, result.stderr) == (0, "", "")

    def stop(self) -> Report:
        result = self._warpglass("stop", self.session)
        assert (result.status, result.stderr) == (0, "")
        return self._warpglass.report(result.stdout.removesuffix("\n"))

    def finish(self) -> Result:
        return self.record.wait()
