"""Trains a small network for one step, on the CPU. The tests find lines by their comments."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList([nn.Linear(16, 32), nn.Linear(32, 4)])

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        hidden = self.blocks[0](batch)  # line: first
        result: torch.Tensor = self.blocks[1](nn.ReLU()(hidden))  # line: second
        return result


torch.manual_seed(0)
net = Net()
with torch.profiler.record_function("step"):
    loss = net(torch.ones(8, 16)).sum()
    loss.backward()
torch.ones(1, 2, 3, 4, 5, 300, dtype=torch.bfloat16).neg()
print(f"{loss.item():.4f}")
