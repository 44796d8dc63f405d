"""A decoder's step, captured with torch.cuda.graph and replayed. The tests find lines by their comments."""

import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS, CACHED, REPLAYS = 1024, 8, 512, 50


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, token: torch.Tensor, cache: torch.Tensor) -> torch.Tensor:
        query = self.query(token).view(1, HEADS, 1, -1)  # line: query
        seen = functional.scaled_dot_product_attention(query, cache, cache)  # line: attention
        result: torch.Tensor = self.mlp(seen.view(1, WIDTH))  # line: mlp
        return result


with torch.inference_mode():
    block = Block().cuda().bfloat16()
    token = torch.ones(1, WIDTH, device="cuda", dtype=torch.bfloat16)
    cache = torch.ones(1, HEADS, CACHED, WIDTH // HEADS, device="cuda", dtype=torch.bfloat16)
    block(token, cache)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        block(token, cache)
    with torch.cuda.nvtx.range("decode"):
        for _ in range(REPLAYS):
            graph.replay()

    for dtype, tf32 in (torch.bfloat16, False), (torch.float32, False), (torch.float32, True):
        torch.backends.cuda.matmul.allow_tf32 = tf32
        matrix = torch.ones(4096, 4096, device="cuda", dtype=dtype)
        with torch.cuda.nvtx.range("products"):
            for _ in range(3):
                torch.mm(matrix, matrix)
torch.cuda.synchronize()
