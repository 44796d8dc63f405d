"""Records replays of the captures through the real collector."""

import gzip
from collections.abc import Sequence
from pathlib import Path

import pytest

from support.paths import BUILD
from support.process import Argument, Environment
from support.warpglass import Recording, Warpglass

CAPTURES = Path(__file__).parent / "captures"
LIBRARIES = BUILD / "tests" / "standin"
CUPTI_13 = LIBRARIES / "libcupti.so.13"
CUPTI_12 = LIBRARIES / "libcupti.so.12"

needs_standin = pytest.mark.skipif(not (LIBRARIES / "replay").exists(), reason="needs a build with CUPTI's headers")


def capture_text(name: str) -> str:
    return gzip.decompress((CAPTURES / f"{name}.txt.gz").read_bytes()).decode()


def _record(
    warpglass: Warpglass, program: str, steps: str, options: Sequence[Argument], env: Environment | None
) -> Recording:
    words = steps.split()
    for name in ["device", *(word.removeprefix("play=") for word in words if word.startswith("play="))]:
        (warpglass.folder / name).write_text(capture_text(name))
    standin = {"LD_LIBRARY_PATH": LIBRARIES, "WARPGLASS_CUPTI": CUPTI_13, "STANDIN_DEVICE": warpglass.folder / "device"}
    return warpglass.record(LIBRARIES / program, *words, options=options, env={**standin, **(env or {})})


def toy(warpglass: Warpglass, steps: str, options: Sequence[Argument], env: Environment | None = None) -> Recording:
    """Runs steps on the toy GPU."""
    return _record(warpglass, "toy", steps, options, env)


def replay(
    warpglass: Warpglass, steps: str, options: Sequence[Argument] = (), env: Environment | None = None
) -> Recording:
    """`play=NAME` plays captures/NAME.txt.gz; README.md has the other steps."""
    return _record(warpglass, "replay", steps, options, env)
