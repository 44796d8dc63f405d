"""One kernel from Triton and one from NVRTC, each with most of its time on a tagged line."""

import cupy
import torch
import triton
import triton.language as tl

LAUNCHES = 100
BLOCKS = 2048

NVRTC_SOURCE = """extern "C" __global__ void from_nvrtc(float* data, int rounds) {
  float x = data[blockIdx.x * blockDim.x + threadIdx.x];
  for (int i = 0; i < rounds; ++i) x = x * x * 0.25f + 0.5f;
  data[blockIdx.x * blockDim.x + threadIdx.x] = x;
}
"""


@triton.jit
def from_triton(data, rounds):
    addresses = data + tl.program_id(0) * 1024 + tl.arange(0, 1024)
    x = tl.load(addresses)
    for _ in range(rounds):
        x = tl.exp(-x * x)  # line: triton
    tl.store(addresses, x)


values = torch.zeros(BLOCKS * 1024, device="cuda")
for _ in range(LAUNCHES):
    from_triton[(BLOCKS,)](values, 500)
torch.cuda.synchronize()

from_nvrtc = cupy.RawKernel(NVRTC_SOURCE, "from_nvrtc", options=("-lineinfo",))
array = cupy.zeros(BLOCKS * 256, cupy.float32)
for _ in range(LAUNCHES):
    from_nvrtc((BLOCKS,), (256,), (array, cupy.int32(4096)))
print(f"check={array.get()[0]:.3f}")
