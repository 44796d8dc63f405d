"""Launches one kernel 25 times in the range "measured". Usage: with_torch.py compile|graph|profiler"""

import sys

import torch

CALLS = 25


def run_compiled(values):
    step = torch.compile(lambda x: torch.relu(x) + 1)
    step(values)
    with torch.cuda.nvtx.range("measured"):
        for _ in range(CALLS):
            values = step(values)
    return values


def run_graph(values):
    values.add_(0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), torch.cuda.nvtx.range("captured"):
        values.add_(1)
    with torch.cuda.nvtx.range("measured"):
        for _ in range(CALLS):
            graph.replay()
    return values


def run_under_profiler(values):
    values.add_(0)
    torch.cuda.synchronize()
    with torch.profiler.profile() as profile, torch.cuda.nvtx.range("measured"):
        for _ in range(CALLS):
            values.add_(1)
        torch.cuda.synchronize()
    on_gpu = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    print(f"profiler_kernels={sum('elementwise' in event.name for event in on_gpu)}")
    return values


run = {"compile": run_compiled, "graph": run_graph, "profiler": run_under_profiler}[sys.argv[1]]
print(f"check={run(torch.zeros(1024, device='cuda'))[0].item():.0f}")
