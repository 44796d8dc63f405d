"""A small transformer's training loop. Usage: train.py [STEPS] [small|large] [kineto|proton]

"small" is bound by kernel launches, "large" by the GPU. The last word wraps the loop in that peer profiler.
"""

import contextlib
import sys
import time
from typing import Any

import torch

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100
width, batch = (1024, 32) if "large" in sys.argv else (256, 4)
torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, dropout=0.0, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).cuda().bfloat16()
optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
data = torch.randn(batch, 512, width, device="cuda", dtype=torch.bfloat16)


def step() -> torch.Tensor:
    with torch.cuda.nvtx.range("forward"):
        loss = (model(data) - data).float().square().mean()
    with torch.cuda.nvtx.range("backward"):
        loss.backward()
    with torch.cuda.nvtx.range("optimizer"):
        optimizer.step()
        optimizer.zero_grad()
    return loss


for _ in range(5):
    step()
torch.cuda.synchronize()
peer: Any = torch.profiler.profile() if "kineto" in sys.argv else contextlib.nullcontext()
if "proton" in sys.argv:
    import triton.profiler as proton

    proton.start("proton")
with peer:
    start = time.perf_counter()
    for _ in range(steps):
        with torch.cuda.nvtx.range("step"):
            loss = step()
    torch.cuda.synchronize()
    print(f"loop_s={time.perf_counter() - start:.4f} check={loss.item():.2f}")
if "kineto" in sys.argv:
    peer.export_chrome_trace("kineto.json")
if "proton" in sys.argv:
    proton.finalize()
