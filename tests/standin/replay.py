"""Records replays of the captures through the real collector."""

import gzip
from collections.abc import Sequence
from pathlib import Path

import pytest

from support.paths import BUILD
from support.process import Argument, Environment, Result
from support.warpglass import Recording, Warpglass

CAPTURES = Path(__file__).parent / "captures"
LIBRARIES = BUILD / "tests" / "standin"
CUPTI_13 = LIBRARIES / "libcupti.so.13"
CUPTI_12 = LIBRARIES / "libcupti.so.12"

needs_standin = pytest.mark.skipif(not (LIBRARIES / "replay").exists(), reason="needs a build with CUPTI's headers")


def capture_text(name: str) -> str:
    return gzip.decompress((CAPTURES / f"{name}.txt.gz").read_bytes()).decode()


def _prepare(warpglass: Warpglass, words: Sequence[str]) -> Environment:
    for name in ["device", *(word.removeprefix("play=") for word in words if word.startswith("play="))]:
        (warpglass.folder / name).write_text(capture_text(name))
    return {"LD_LIBRARY_PATH": LIBRARIES, "WARPGLASS_CUPTI": CUPTI_13, "STANDIN_DEVICE": warpglass.folder / "device"}


def standin_environment(warpglass: Warpglass, steps: str = "") -> Environment:
    return _prepare(warpglass, steps.split())


def _record(
    warpglass: Warpglass, program: str, steps: str, options: Sequence[Argument], env: Environment | None
) -> Recording:
    standin = _prepare(warpglass, steps.split())
    return warpglass.record(LIBRARIES / program, *steps.split(), options=options, env={**standin, **(env or {})})


def through(warpglass: Warpglass, command: Sequence[Argument], program: str, steps: str) -> Result:
    """Runs `toy` or `replay` under another command than `record`."""
    return warpglass(*command, LIBRARIES / program, *steps.split(), env=_prepare(warpglass, steps.split()))


def toy(warpglass: Warpglass, steps: str, options: Sequence[Argument], env: Environment | None = None) -> Recording:
    """Runs steps on the toy GPU."""
    return _record(warpglass, "toy", steps, options, env)


def toy_threads(warpglass: Warpglass, steps: str, options: Sequence[Argument]) -> Recording:
    return _record(warpglass, "toy_threads", steps, options, None)


def toy_nccl(warpglass: Warpglass, options: Sequence[Argument] = ()) -> Recording:
    return _record(warpglass, "toy_nccl", "", options, None)


def replay(
    warpglass: Warpglass, steps: str, options: Sequence[Argument] = (), env: Environment | None = None
) -> Recording:
    """`play=NAME` plays captures/NAME.txt.gz; README.md has the other steps."""
    return _record(warpglass, "replay", steps, options, env)
