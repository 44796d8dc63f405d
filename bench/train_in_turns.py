"""Runs the steps of examples/workloads/train.py in turns, as bench/turns.py asks.

Usage: train_in_turns.py TRAIN_PY STEPS_IN_A_TURN small|large [MODE]
MODE is kineto, kineto_stacks, kineto_shapes, proton, proton_pc or after_window.
"""

import importlib
import os
import sys
import time
from pathlib import Path


def main(script: Path, steps: int, size: str, mode: str) -> None:
    sys.path.insert(0, str(script.parent))
    sys.argv = [str(script), "1", size]
    train = importlib.import_module(script.stem)  # builds the model and warms it up
    torch = train.torch

    def take_turn() -> float:
        start = time.perf_counter()
        for _ in range(steps):
            with torch.cuda.nvtx.range("step"):
                train.step()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    if mode.startswith("kineto"):
        shapes = mode == "kineto_shapes"
        profile = torch.profiler.profile(with_stack=mode == "kineto_stacks", record_shapes=shapes, with_flops=shapes)
        profile.start()
    elif mode == "proton":
        importlib.import_module("triton.profiler").start("proton")
    elif mode == "proton_pc":
        importlib.import_module("triton.profiler").start("proton", backend="cupti", mode="pcsampling")
    elif mode == "after_window":
        torch.cuda.profiler.start()
        take_turn()
        torch.cuda.profiler.stop()

    print("ready", flush=True)
    for _ in sys.stdin:
        print(f"turn_s={take_turn():.6f}", flush=True)
    if mode.startswith(("kineto", "proton")):
        os._exit(0)  # their export takes long, and is not timed


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3], "".join(sys.argv[4:]))
