"""Real files of other profilers, with their right answers. They are not ours, so they are kept outside the project."""

import json
import os
from pathlib import Path
from typing import Any

from support.paths import ROOT

SAMPLES = Path(os.environ.get("WARPGLASS_SAMPLE_TRACES", ROOT.parent / "shared" / "traces"))


def truths() -> dict[str, dict[str, Any]]:
    """By the file's path in SAMPLES; empty if that folder is absent."""
    path = SAMPLES / "truth.json"
    found: dict[str, dict[str, Any]] = json.loads(path.read_text()) if path.exists() else {}
    return found
