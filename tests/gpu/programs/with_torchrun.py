"""Rank r launches 10 * (r + 1) kernels in the range "measured"; the ranks then add up their results."""

import torch
from torch import distributed

distributed.init_process_group("gloo")
value = torch.zeros(1, device="cuda")
with torch.cuda.nvtx.range("measured"):
    for _ in range(10 * (distributed.get_rank() + 1)):
        value.add_(1)
total = value.cpu()
distributed.all_reduce(total)
if distributed.get_rank() == 0:
    print(f"check={total.item():.0f}")
distributed.destroy_process_group()
