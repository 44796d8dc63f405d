"""What the tests of `export` share: an awkward run, and readers that we did not write."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from standin.replay import toy
from support.paths import ROOT
from support.warpglass import Report

GOLDEN = ROOT / "tests" / "golden" / "v1.wgr"
TRAINING = ROOT / "examples" / "reports" / "h100-train.wgr"
READERS = ROOT / "tests" / "cli" / "readers"

EPOCH_US = 1_790_000_000_000_000
ODD_NAME = 'say "hi" \\ \\n\nnew line, é, \udcff and \'); DROP TABLE kernels; --'
ODD_NAME_IN_UTF8 = ODD_NAME.replace("\udcff", "\ufffd")


def write_awkward_run(folder: Path) -> Path:
    """Two ranks with one pid and epoch-sized times. Their kernels overlap, and so do their ranges."""
    run = folder / "awkward"
    run.mkdir()
    for rank in (0, 1):

        def event(phase, category, name, start_ns, duration_ns=0, track=(50, 50), rank=rank, **more):
            start = EPOCH_US * 1000 + start_ns + 7 * rank
            times = {"ts": f"<{start // 1000}.{start % 1000:03}>", "dur": duration_ns / 1000}
            return {"ph": phase, "cat": category, "name": name, "pid": track[0], "tid": track[1], **times, **more}

        def work(category, name, start_ns, duration_ns, correlation, rank=rank, **args):
            args = {"device": rank, "stream": 7, "context": 1, "correlation": correlation, **args}
            call = {"kernel": "cudaLaunchKernel", "gpu_memcpy": "cudaMemcpyAsync"}.get(category, "cudaMemsetAsync")
            return [
                event("X", "cuda_runtime", call, 10 * correlation, 5, args={"correlation": correlation}),
                event("X", category, name, start_ns, duration_ns, (rank, 7), args=args),
            ]

        shape = {"grid": [4, 2, 1], "block": [128, 1, 1], "registers per thread": 32, "shared memory": 512}
        events = [
            event("X", "user_annotation", "step", 0, 9001, args={"domain": "train", "category": "loop", "payload": 3}),
            event("X", "user_annotation", ODD_NAME, 0, 1003),
            event("X", "user_annotation", "across the end of step", 8000, 2001),
            event("X", "cpu_op", "aten::mm", 10, 5),
            event("b", "user_annotation", "request", 500, id=1),
            event("e", "user_annotation", "request", 9500, id=1),
            event("i", "user_annotation", "checkpoint", 700),
            event("C", "", "loss", 800, args={"value": 0.25}),
            *work("kernel", "void lib::first<float>(float*)", 1001, 3000 + 1000 * rank, 1, **shape),
            *work("kernel", "=inside the first", 1500, 1, 2, **shape),
            *work("kernel", ODD_NAME, 2000, 5003, 3, **shape),
            *work("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 8000, 999, 4, bytes=4096),
            *work("gpu_memset", "Memset (Device)", 8999, 0, 5, bytes=16),
        ]
        trace = {"schemaVersion": 1, "distributedInfo": {"rank": rank, "world_size": 2}, "traceEvents": events}
        text = json.dumps(trace, ensure_ascii=False).replace('"<', "").replace('>"', "")
        (run / f"{rank}.json").write_bytes(text.encode(errors="surrogateescape"))
    return run


def cut_short(folder: Path) -> Path:
    """A report that has a warning."""
    path = folder / "cut.wgr"
    path.write_bytes(GOLDEN.read_bytes()[:-10])
    return path


def record_everything(warpglass) -> Report:
    """A run on the toy GPU with counters, estimates, call stacks and the profiler's own cost."""
    return toy(warpglass, "steady=40 once=1", ["--counters=sol", "--stacks"]).report


def export(warpglass, source, to: str, output: str, *options: str) -> Path:
    result = warpglass("export", source, "--to", to, "-o", output, *options)
    if "built without libotf2" in result.stderr:
        pytest.skip("needs a build with libotf2")
    assert (result.status, result.stdout) == (0, ""), result.stderr
    return warpglass.folder / output


@functools.cache
def python_with(*modules: str, variable: str = "WARPGLASS_READERS_PYTHON") -> str:
    """An interpreter that has those modules. Skips the test if there is none."""
    python = os.environ.get(variable, sys.executable)
    found = f"import importlib.util as u; assert all(map(u.find_spec, {modules}))"
    if subprocess.run([python, "-c", found], capture_output=True).returncode != 0:
        pytest.skip(f"needs a Python with {', '.join(modules)}: name one in {variable}")
    return python


def read_with(warpglass, python: str, reader: str, *arguments):
    """Runs a script of tests/cli/readers, which prints JSON."""
    result = warpglass.start_program(python, READERS / reader, *arguments).wait()
    assert result.status == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])
