"""Writes a trace of any size, laid out as PyTorch's profiler lays out a training loop's."""

import random
from pathlib import Path

LAUNCHES_IN_A_STEP = 500
KERNEL_NAMES = 60

_SPAN = """  {{
    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid},
    "ts": @.{start:09d}, "dur": {duration:.3f},
    "args": {{
      {arguments}
    }}
  }},
"""
_FLOW = """  {{
    "ph": "{phase}", "id": #{launch:03d}, "pid": {pid}, "tid": {tid}, "ts": @.{start:09d},
    "cat": "ac2g", "name": "ac2g"
  }},
"""
_KERNEL_ARGUMENTS = """"queued": 0, "device": 0, "context": 1,
      "stream": 7, "correlation": #{launch:03d},
      "registers per thread": 32,
      "shared memory": 0,
      "blocks per SM": 7.259259,
      "warps per SM": 29.037037,
      "grid": [{blocks}, 1, 1],
      "block": [128, 1, 1],
      "est. achieved occupancy %": 45"""
_KERNEL = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::Functor{0}<float>, at::detail::Array<char*, 3> >"
    "(int, at::native::Functor{0}<float>, at::detail::Array<char*, 3>)"
)


def _step(chance: random.Random) -> tuple[str, str]:
    """One step's operators, and its calls and kernels, with @ for the step's time and # for its number."""

    def span(category: str, name: str, start: int, duration: float, arguments: str, on_gpu: bool = False) -> str:
        pid, tid = (0, 7) if on_gpu else (2910249, 2910249)
        return _SPAN.format(
            category=category, name=name, pid=pid, tid=tid, start=start, duration=duration, arguments=arguments
        )

    operators = [span("user_annotation", "ProfilerStep", 0, 60000, '"External id": #000')]
    launches = []
    for launch in range(LAUNCHES_IN_A_STEP):
        start, kind = launch * 100_000 + chance.randrange(5000), launch % KERNEL_NAMES
        ids = f'"External id": #{launch:03d},"Record function id": #{launch:03d}, "Ev Idx": #{launch:03d}'
        for depth in range(3):
            duration = 80 - 20 * depth + chance.random() * 5
            operators.append(span("cpu_op", f"aten::op{kind}_{depth}", start + 5000 * depth, duration, ids))
        call = f'"External id": #{launch:03d},\n      "cbid": 211, "correlation": #{launch:03d}'
        kernel = _KERNEL_ARGUMENTS.format(launch=launch, blocks=8 + kind)
        launches += [
            span("kernel", _KERNEL.format(kind), start + 40000, 2 + kind + chance.random(), kernel, on_gpu=True),
            _FLOW.format(phase="f", launch=launch, pid=0, tid=7, start=start + 40000),
            span("cuda_runtime", "cudaLaunchKernel", start + 20000, 5 + chance.random() * 5, call),
            _FLOW.format(phase="s", launch=launch, pid=2910249, tid=2910249, start=start + 20000),
        ]
    # Nine digits of nanoseconds become six of microseconds and three decimals.
    return _with_decimal_points("".join(operators)), _with_decimal_points("".join(launches))


def _with_decimal_points(text: str) -> str:
    first, *others = text.split("@.")
    return first + "".join(f"@{rest[:6]}.{rest[6:]}" for rest in others)


def write_trace(path: Path, size: int) -> int:
    """Writes about `size` bytes, all operators first as PyTorch does, and returns the number of kernels."""
    chance = random.Random(1)
    variants = [_step(chance) for _ in range(16)]

    def filled(template: str, step: int) -> str:
        return template.replace("@", str(4458676 + step)).replace("#", str(step + 1))

    steps = max(1, round(size / len(filled("".join(variants[0]), 1000))))
    with path.open("w") as out:
        out.write('{\n  "schemaVersion": 1,\n  "traceEvents": [\n')
        for part in range(2):
            for step in range(steps):
                out.write(filled(variants[step % len(variants)][part], step))
        out.write('  {"name": "Record Window End", "ph": "i", "s": "g", "pid": "", "tid": "", "ts": 0}\n  ],\n')
        out.write('  "baseTimeNanoseconds": 1711964646000000000\n}\n')
    return steps * LAUNCHES_IN_A_STEP
