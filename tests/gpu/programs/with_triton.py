"""Launches `add_one` 25 times."""

import torch
import triton
import triton.language as tl


@triton.jit
def add_one(pointer):
    addresses = pointer + tl.arange(0, 128)
    tl.store(addresses, tl.load(addresses) + 1)


values = torch.zeros(128, device="cuda")
for _ in range(25):
    add_one[(1,)](values)
print(f"check={values[0].item():.0f}")
