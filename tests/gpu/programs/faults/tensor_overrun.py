"""Usage: tensor_overrun.py COUNT. Fills that many values of a tensor that has ten."""

import sys
from types import SimpleNamespace

import torch

small, neighbour = torch.ones(10, device="cuda"), torch.ones(10, device="cuda")
# PyTorch checks the size of its own views, but must believe another library's.
interface = {**small.__cuda_array_interface__, "shape": (int(sys.argv[1]),)}
torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda").fill_(2)
print(f"check={(small + neighbour).sum().item()}")
