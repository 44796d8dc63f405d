"""Running the ReFrame that WARPGLASS_REFRAME names, or that is on the PATH."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import pytest

from support.mpi import environment
from support.paths import BUILD, ROOT, WARPGLASS
from support.warpglass import Warpglass

REFRAME = os.environ.get("WARPGLASS_REFRAME") or shutil.which("reframe") or ""
READY_CHECKS = ROOT / "examples/reframe/checks.py"
needs_reframe = pytest.mark.skipif(
    not REFRAME, reason="needs ReFrame: put it on the PATH, or name it in WARPGLASS_REFRAME"
)

SETTINGS = """
site_configuration = {
    "systems": [{
        "name": "here",
        "hostnames": [".*"],
        "partitions": [{"name": "all", "scheduler": "local", "launcher": "%s", "environs": ["builtin"]}],
    }],
}
"""


def run_reframe(warpglass: Warpglass, checks: str | Path, launcher: str, *options: str) -> dict[str, Any]:
    """Its test cases, by name."""
    (warpglass.folder / "settings.py").write_text(SETTINGS % launcher)
    variables = {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT / "python"), os.environ.get("PYTHONPATH")])),
        "PYTHONDONTWRITEBYTECODE": "1",
        "WARPGLASS": str(WARPGLASS),
        "WARPGLASS_BUILD_DIR": str(BUILD),
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "HOME": str(warpglass.folder),
    }
    command: list[str | Path] = [
        REFRAME,
        "-C",
        "settings.py",
        "-c",
        checks,
        "--run",
        "--report-file",
        "cases.json",
        *options,
    ]
    warpglass.start_program(*command, env=environment(variables)).wait(timeout=300)
    cases = json.loads((warpglass.folder / "cases.json").read_text())["runs"][0]["testcases"]
    return {case["display_name"]: case for case in cases}


def figures_of(case: dict[str, Any]) -> dict[str, float]:
    return {name.split(":")[-1]: values[0] for name, values in case["perfvalues"].items()}
