"""Two ranks of PyTorch's NCCL. They pass for two hosts, so that they may share a GPU, and talk over loopback."""

import os
import subprocess
import sys
from pathlib import Path

RANKS = 2
FLOATS = 1024
REPLAYS = 3


def work(rank: int, folder: Path) -> None:
    import torch
    import torch.distributed as dist

    torch.cuda.set_device(rank % torch.cuda.device_count())
    dist.init_process_group("nccl", init_method=f"file://{folder}/rendezvous", rank=rank, world_size=RANKS)
    one = torch.ones(FLOATS, device="cuda")
    every = torch.zeros(RANKS * FLOATS, device="cuda")
    dist.all_reduce(one)
    with torch.cuda.nvtx.range("measured"):
        dist.all_reduce(one)
        dist.all_gather_into_tensor(every, one)
        dist.reduce_scatter_tensor(one, every)
        dist.broadcast(one, src=1)
        exchange = [dist.P2POp(dist.isend, one, 1 - rank), dist.P2POp(dist.irecv, every[:FLOATS], 1 - rank)]
        for request in dist.batch_isend_irecv(exchange):
            request.wait()
    torch.cuda.synchronize()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        dist.all_reduce(one)
    with torch.cuda.nvtx.range("replayed"):
        for _ in range(REPLAYS):
            graph.replay()
    torch.cuda.synchronize()
    if rank == 0:
        print(f"check={one[0].item():.0f}")
    graph.reset()
    dist.destroy_process_group()


def launch() -> int:
    common = {
        "WORLD_SIZE": str(RANKS),
        "NCCL_SOCKET_IFNAME": "lo",
        "NCCL_NET": "Socket",
        "NCCL_NET_PLUGIN": "none",
        "NCCL_IB_DISABLE": "1",
        "NCCL_RAS_ENABLE": "0",
    }
    ranks = [
        subprocess.Popen(
            [sys.executable, __file__, str(rank)],
            env=os.environ | common | {"RANK": str(rank), "NCCL_HOSTID": f"host{rank}"},
        )
        for rank in range(RANKS)
    ]
    return max(abs(rank.wait()) for rank in ranks)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        work(int(sys.argv[1]), Path.cwd())
    else:
        sys.exit(launch())
