"""Times every pair without the profiler, and records both its versions. Needs a GPU, and PyTorch for `python3`.

Usage: python3 -m examples.pairs.record FOLDER [NAME]...

FOLDER gets NAME-slow.wgr, NAME-fixed.wgr and timings.json. score.py sets what `advise` says of them against that.
"""

import json
import math
import os
import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", ROOT / "build")).resolve()
# Commands run in ROOT and name nothing outside it, since a report keeps its command.
PAIRS = os.path.relpath(BUILD / "examples" / "pairs", ROOT)
WORKLOADS = os.path.relpath(BUILD / "examples" / "workloads", ROOT)
TRAIN = ["python3", "examples/workloads/train.py", "12"]
ROUNDS = 5
VERSIONS = ("slow", "fixed")

TIMELINE_PAIRS = [
    "launch_bound",
    "copy_overlap",
    "pageable_copies",
    "tiny_copies",
    "needless_sync",
    "allocation",
    "default_stream",
    "starved",
    "late_compilation",
    "unified_memory",
    "small_grid",
    "tail_wave",
]
COUNTER_PAIRS = ["occupancy", "uncoalesced", "bank_conflicts", "divergence", "spills", "fp64", "tensor_cores", "stall"]
WHAT_IF_PAIRS = ["halve_long_branch", "halve_short_branch"]

# The words after `record -o NAME`.
OTHERS: dict[str, list[str | Path]] = {
    "two_streams": ["--", PAIRS, "halve_long_branch", "slow"],
    "overlap-1": ["--", WORKLOADS, "overlap", "1"],
    "storm": ["--", WORKLOADS, "storm", "10000"],
    "bank_conflicts-source": ["--source", "--", PAIRS, "bank_conflicts", "slow"],
    "train-small": ["--", *TRAIN, "small"],
    "train-large": ["--", *TRAIN, "large"],
}


def run(command: list[str | Path]) -> str:
    """Returns what it printed. A failure is told, and the rest goes on."""
    start = time.monotonic()
    try:
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=40, check=False)
    except subprocess.TimeoutExpired:
        print(f"timed out: {command}", flush=True)
        return ""
    print(f"{time.monotonic() - start:.1f} s, status {result.returncode}:", result.stdout, result.stderr, flush=True)
    return result.stdout


def time_unprofiled(names: list[str]) -> dict[str, dict[str, list[float]]]:
    """Seconds of each round. The versions take turns, and must agree on the check value."""
    timings: dict[str, dict[str, list[float]]] = {}
    for name in names:
        output = run([PAIRS, *(word for version in VERSIONS * ROUNDS for word in (name, version))])
        lines = re.findall(r"(\w+) loop_s=(\S+) check=(\S+)", output)
        if name in WHAT_IF_PAIRS or all(math.isclose(float(c), float(lines[0][2]), rel_tol=1e-3) for *_, c in lines):
            timings[name] = {version: [float(s) for v, s, _ in lines if v == version] for version in VERSIONS}
        else:
            print(f"{name}: the check values differ", flush=True)
    return timings


def record(report: Path, words: list[str | Path]) -> None:
    run([BUILD / "bin" / "warpglass", "record", "-q", "-f", "-o", report, *words])


def main(folder: Path, chosen: list[str]) -> None:
    def wanted(names: list[str]) -> list[str]:
        return [name for name in names if not chosen or name in chosen]

    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "timings.json"
    earlier = json.loads(file.read_text()) if file.exists() else {}
    timings = earlier | time_unprofiled(wanted(TIMELINE_PAIRS + COUNTER_PAIRS + WHAT_IF_PAIRS))
    file.write_text("{\n" + ",\n".join(f'  "{name}": {json.dumps(each)}' for name, each in timings.items()) + "\n}\n")
    for name in wanted(TIMELINE_PAIRS + COUNTER_PAIRS):
        for version in VERSIONS:
            options = ["--counters=full"] if name in COUNTER_PAIRS else []
            record(folder / f"{name}-{version}", [*options, "--", PAIRS, name, version])
    for name in wanted(list(OTHERS)):
        record(folder / name, OTHERS[name])


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
