"""Times programs that are slow to start: one live process for each variant, taking short turns one at a time.

A program prints "ready", and then answers each line of its input with "turn_s=SECONDS". While one has its turn the
others wait for input, but the background threads of their profilers are not stopped.
"""

import contextlib
import os
import select
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.intervals import Round
from bench.profilers import Profiler, printed
from bench.row import TIMEOUT_S, BenchError, Command, progress, shuffled, started


class _Player:
    def __init__(self, profiler: Profiler, program: Command, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self.profiler = profiler
        self._log = folder / f"{profiler.name}.stderr"
        with self._log.open("w") as log:
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self._process = cleanup.enter_context(started(profiler.command(program), folder, **streams))
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def read_past(self, word: str) -> str:
        text = ""
        while word not in text or not text.endswith("\n"):
            readable, _, _ = select.select([self._stdout], [], [], TIMEOUT_S)
            if not readable or not (chunk := os.read(self._stdout.fileno(), 4096)):
                raise self._failure(f"never printed {word!r}")
            text += chunk.decode(errors="replace")
        return text

    def take_turn(self) -> float:
        os.write(self._stdin.fileno(), b"\n")
        return printed(self.read_past("turn_s="))["turn_s"]

    def dismiss(self) -> None:
        self._stdin.close()

    def verify(self) -> None:
        if self._process.wait(TIMEOUT_S) != 0:
            raise self._failure(f"ended with status {self._process.returncode}")
        self.profiler.verify(self._log.parent, self._log.read_text())

    def _failure(self, what: str) -> BenchError:
        return BenchError(f"{self.profiler.name} {what}: {self._log.read_text()[-1000:]}")


def take_turns(variants: Sequence[tuple[Profiler, Command]], turns: int, folder: Path) -> Round:
    """A variant that fails is left out, with a warning, so that the others' time is not wasted."""
    with contextlib.ExitStack() as cleanup:
        times: dict[_Player, list[float]] = {_Player(*variant, folder, cleanup): [] for variant in shuffled(variants)}

        def in_any_order(action: Callable[[_Player], object]) -> None:
            for player in shuffled(times):
                try:
                    action(player)
                except (BenchError, BrokenPipeError) as error:
                    progress(f"warning: leaving out {player.profiler.name}: {error}")
                    del times[player]

        in_any_order(lambda player: player.read_past("ready"))
        in_any_order(_Player.take_turn)  # to warm up
        for _ in range(turns):
            in_any_order(lambda player: times[player].append(player.take_turn()))
        in_any_order(_Player.dismiss)
        in_any_order(_Player.verify)
    if len(times) < 2:
        raise BenchError("too few variants ran to compare any")
    return {player.profiler.name: seconds for player, seconds in times.items()}
