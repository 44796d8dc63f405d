#include "planted.cuh"

// 8 threads of each warp take the branch.
__global__ void divergent(float* data, int rounds) {
  float x = data[thread_index()];
  if (threadIdx.x % 4 == 0) {
    for (int i = 0; i < rounds; ++i) x = x * x * 0.5f + 0.25f;  // line: divergence
  }
  data[thread_index()] = x;
}

// A warp's load touches 32 sectors where 4 would do.
__global__ void uncoalesced(float* data, int rounds) {
  float sum = 0;
  for (int i = 0; i < rounds / 16; ++i) {
    sum += data[kElements + (thread_index() * 32u + i) % kElements];  // line: uncoalesced
  }
  data[thread_index()] = sum;
}

// A warp reads a column, all of which is in one bank.
__global__ void conflicting(float* data, int rounds) {
  __shared__ float tile[32][32];
  for (int i = threadIdx.x; i < 32 * 32; i += kThreads) tile[i / 32][i % 32] = data[kElements + i];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < rounds / 8; ++i) {
    sum += tile[threadIdx.x % 32][i * 7u % 32];  // line: bank_conflicts
  }
  data[thread_index()] = sum;
}

// 96 values are live, and a block of 1,024 threads leaves each 64 registers.
__global__ void __launch_bounds__(1024) spilling(float* data, int rounds) {
  constexpr int kLive = 96;
  float x[kLive];
#pragma unroll
  for (int k = 0; k < kLive; ++k) x[k] = data[thread_index()] + k;
#pragma unroll 1
  for (int round = 0; round < rounds / 32; ++round) {
#pragma unroll
    for (int k = 0; k < kLive; ++k) x[k] = x[k] * 0.5f + x[(k + 7) % kLive] * 0.25f;  // line: spills
  }
  float sum = 0;
#pragma unroll
  for (int k = 0; k < kLive; ++k) sum += x[k];
  data[thread_index()] = sum;
}

__global__ void inlining(float* data, int rounds) {
  data[thread_index()] = twice_polynomial(data[thread_index()], rounds);  // line: outer call
}

static __device__ __noinline__ float called(float x, int rounds) {
  for (int i = 0; i < rounds; ++i) x = x * x * 0.125f + 0.75f;  // line: called
  return x;
}

// The division brings in a subroutine of the compiler's own.
__global__ void calling(float* data, int rounds) {
  data[thread_index()] = called(data[thread_index()], rounds) / (2 + data[kElements]);
}
