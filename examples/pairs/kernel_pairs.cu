// Faults inside a kernel. All but the first two take counters to see.
#include <cuda_fp16.h>
#include <mma.h>

#include "harness.cuh"

constexpr int kBlock = 256;
constexpr int kTile = 32;
constexpr int kTileRows = 8;  // of threads

template <class Real>
__global__ void smooth(const float* in, float* out, int count, int rounds) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    out[i] = relax<Real>(in[i], rounds);
}

__global__ void reverse_tiles(const float* in, float* out) {
  extern __shared__ float staged[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  staged[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void brighten(const float* in, float* out, int x_stride, int y_stride) {
  const int at =
      (blockIdx.x * blockDim.x + threadIdx.x) * x_stride + (blockIdx.y * blockDim.y + threadIdx.y) * y_stride;
  out[at] = 2 * in[at] + 1;
}

template <int kPadding>
__global__ void transpose(const float* in, float* out, int side) {
  __shared__ float tile[kTile][kTile + kPadding];
  const int left = blockIdx.x * kTile;
  const int top = blockIdx.y * kTile;
  for (int step = 0; step < kTile; step += kTileRows) {
    const int y = threadIdx.y + step;
    tile[y][threadIdx.x] = in[(top + y) * side + left + threadIdx.x];
  }
  __syncthreads();
  for (int step = 0; step < kTile; step += kTileRows) {
    const int y = threadIdx.y + step;
    out[(left + y) * side + top + threadIdx.x] = tile[threadIdx.x][y];
  }
}

// Element i is of kind i % 4. With `grouped`, the threads of a warp take elements of one kind.
__global__ void update_by_kind(const float* in, float* out, int rounds, bool grouped) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = grouped ? thread / 128 * 128 + thread % 32 * 4 + thread / 32 % 4 : thread;
  float x = in[i];
  if (i % 4 == 0) {
    for (int round = 0; round < rounds; ++round) x = (x * 0.999f + 0.002f) * 0.999f;
  } else if (i % 4 == 1) {
    for (int round = 0; round < rounds; ++round) x = x * x * 0.5f + 0.3f;
  } else if (i % 4 == 2) {
    for (int round = 0; round < rounds; ++round) x = (1 - x) * x + 0.1f;
  } else {
    for (int round = 0; round < rounds; ++round) x = fabsf(x - 0.9f) * 0.999f;
  }
  out[i] = x;
}

// Eight blocks on an SM leave each thread 32 registers, for 48 values.
template <int kBlocksOnAnSm>
__global__ void __launch_bounds__(kBlock, kBlocksOnAnSm) diffuse_ring(const float* in, float* out, int rounds) {
  constexpr int size = 48;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float ring[size];
#pragma unroll
  for (int k = 0; k < size; ++k) ring[k] = in[i] + k;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < size; ++k) ring[k] = 0.75f * ring[k] + 0.25f * ring[(k + 7) % size];
  }
  float sum = 0;
#pragma unroll
  for (int k = 0; k < size; ++k) sum += ring[k];
  out[i] = sum;
}

__global__ void multiply_by_threads(const half* a, const half* b, float* c, int side) {
  __shared__ float tile_a[kTile][kTile], tile_b[kTile][kTile];
  const int top = blockIdx.y * kTile;
  const int column = blockIdx.x * kTile + threadIdx.x;
  float sums[kTile / kTileRows] = {};
  for (int at = 0; at < side; at += kTile) {
    for (int y = threadIdx.y; y < kTile; y += kTileRows) {
      tile_a[y][threadIdx.x] = a[(top + y) * side + at + threadIdx.x];
      tile_b[y][threadIdx.x] = b[(at + y) * side + column];
    }
    __syncthreads();
    for (int k = 0; k < kTile; ++k)
      for (int r = 0; r < kTile / kTileRows; ++r)
        sums[r] += tile_a[threadIdx.y + r * kTileRows][k] * tile_b[k][threadIdx.x];
    __syncthreads();
  }
  for (int r = 0; r < kTile / kTileRows; ++r) c[(top + threadIdx.y + r * kTileRows) * side + column] = sums[r];
}

// Each warp makes 64 x 64 of the product.
__global__ void multiply_by_warps(const half* a, const half* b, float* c, int side) {
  namespace wmma = nvcuda::wmma;
  const int top = (blockIdx.y * blockDim.y + threadIdx.y) * 64;
  const int left = blockIdx.x * 64;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> rows[4];
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> columns[4];
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[16];
#pragma unroll
  for (auto& sum : sums) wmma::fill_fragment(sum, 0);
  for (int at = 0; at < side; at += 16) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      wmma::load_matrix_sync(rows[k], a + (top + 16 * k) * side + at, side);
      wmma::load_matrix_sync(columns[k], b + at * side + left + 16 * k, side);
    }
#pragma unroll
    for (int k = 0; k < 16; ++k) wmma::mma_sync(sums[k], rows[k / 4], columns[k % 4], sums[k]);
  }
#pragma unroll
  for (int k = 0; k < 16; ++k)
    wmma::store_matrix_sync(c + (top + k / 4 * 16) * side + left + k % 4 * 16, sums[k], side, wmma::mem_row_major);
}

// With `by_block`, a block adds up its own values and makes one atomic addition.
__global__ void sum_up(const float4* in, float* total, int count, bool by_block) {
  __shared__ float of_block;
  if (threadIdx.x == 0) of_block = 0;
  __syncthreads();
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const float4 values = in[i];
    sum += values.x + values.y + values.z + values.w;
  }
  if (!by_block) {
    atomicAdd(total, sum);
    return;
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&of_block, sum);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, of_block);
}

namespace {

// Times `launch(in, out)` on two arrays of `count` floats.
template <class Launch>
Outcome on_arrays(size_t count, int steps, Launch launch) {
  const auto in = device_array(count);
  const auto out = device_array(count);
  const double seconds = timed_loop(steps, [&](int) { launch(in.get(), out.get()); });
  return {seconds, checksum(out.get())};
}

// Sixteen blocks, whatever the GPU. The fix has a thread for each element.
Outcome small_grid(bool fixed) {
  constexpr int count = 1 << 21;
  return on_arrays(count, 100, [&](const float* in, float* out) {
    smooth<float><<<fixed ? count / 1024 : 16, 1024>>>(in, out, count, 500);
  });
}

// A few long blocks more than fit on the GPU at once. The fix cuts the work finer.
Outcome tail_wave(bool fixed) {
  const int blocks = 2 * sm_count() + sm_count() / 8;
  const int count = blocks * 1024 * 8;
  return on_arrays(count, 100, [&](const float* in, float* out) {
    smooth<float><<<fixed ? count / kBlock : blocks, fixed ? kBlock : 1024>>>(in, out, count, 2000);
  });
}

// Asks for the most shared memory that a block gets without opting in. The fix asks for what it uses.
Outcome occupancy(bool fixed) {
  constexpr int count = 1 << 25;
  return on_arrays(count, 200, [&](const float* in, float* out) {
    reverse_tiles<<<count / kBlock, kBlock, fixed ? kBlock * sizeof(float) : 48 * 1024>>>(in, out);
  });
}

// Neighbouring threads go down a column. The fix sends them along a row.
Outcome uncoalesced(bool fixed) {
  constexpr int side = 6144;
  return on_arrays(side * side, 150, [&](const float* in, float* out) {
    const dim3 grid(side / kTile, side / kTileRows);
    brighten<<<grid, dim3(kTile, kTileRows)>>>(in, out, fixed ? 1 : side, fixed ? side : 1);
  });
}

// A column of the tile lies in one bank. The fix pads each row by a word.
Outcome bank_conflicts(bool fixed) {
  constexpr int side = 6144;
  return on_arrays(side * side, 300, [&](const float* in, float* out) {
    const auto kernel = fixed ? transpose<1> : transpose<0>;
    kernel<<<dim3(side / kTile, side / kTile), dim3(kTile, kTileRows)>>>(in, out, side);
  });
}

// Each warp takes all four branches. The fix gives it one.
Outcome divergence(bool fixed) {
  constexpr int count = 1 << 21;
  return on_arrays(count, 100, [&](const float* in, float* out) {
    update_by_kind<<<count / kBlock, kBlock>>>(in, out, 1500, fixed);
  });
}

// Launch bounds that leave too few registers. The fix relaxes them.
Outcome spills(bool fixed) {
  constexpr int count = 1 << 20;
  return on_arrays(count, 100, [&](const float* in, float* out) {
    const auto kernel = fixed ? diffuse_ring<2> : diffuse_ring<8>;
    kernel<<<count / kBlock, kBlock>>>(in, out, 60);
  });
}

// Constants without an f turn float arithmetic into double. The fix makes them floats.
Outcome fp64(bool fixed) {
  constexpr int count = 1 << 21;
  return on_arrays(count, 100, [&](const float* in, float* out) {
    const auto kernel = fixed ? smooth<float> : smooth<double>;
    kernel<<<count / kBlock, kBlock>>>(in, out, count, 200);
  });
}

// A half-precision matrix product on the FMA pipe. The fix uses the tensor cores.
Outcome tensor_cores(bool fixed) {
  constexpr int side = 2048;
  const auto a = device_array<half>(side * side);
  const auto b = device_array<half>(side * side);
  const auto c = device_array(side * side);
  const double seconds = timed_loop(80, [&](int) {
    if (fixed) {
      multiply_by_warps<<<dim3(side / 64, side / 256), dim3(32, 4)>>>(a.get(), b.get(), c.get(), side);
    } else {
      multiply_by_threads<<<dim3(side / kTile, side / kTile), dim3(kTile, kTileRows)>>>(a.get(), b.get(), c.get(),
                                                                                        side);
    }
  });
  return {seconds, checksum(c.get())};
}

// Every thread adds to one address, and waits its turn. The fix adds up within each block first.
Outcome stall(bool fixed) {
  constexpr int count = 1 << 25;
  const auto in = device_array(count);
  const auto total = device_array(1);
  const double seconds = timed_loop(80, [&](int) {
    CHECK(cudaMemsetAsync(total.get(), 0, sizeof(float)));
    sum_up<<<2048, kBlock>>>(reinterpret_cast<const float4*>(in.get()), total.get(), count / 4, fixed);
  });
  return {seconds, checksum(total.get(), 1) / count};
}

}  // namespace

std::vector<Pair> kernel_pairs() {
  return {{"small_grid", small_grid},
          {"tail_wave", tail_wave},
          {"occupancy", occupancy},
          {"uncoalesced", uncoalesced},
          {"bank_conflicts", bank_conflicts},
          {"divergence", divergence},
          {"spills", spills},
          {"fp64", fp64},
          {"tensor_cores", tensor_cores},
          {"stall", stall}};
}
