"""Where the sources and the built programs are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", ROOT / "build")).resolve()
WARPGLASS = BUILD / "bin" / "warpglass"


def built(relative_path: str) -> Path:
    """A file in the build folder. Fails the test if it is not there."""
    path = BUILD / relative_path
    if not path.exists():
        pytest.fail(f"{path} is missing: run ./dev build, or set WARPGLASS_BUILD_DIR", pytrace=False)
    return path
