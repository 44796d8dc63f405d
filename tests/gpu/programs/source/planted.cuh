// Kernels with one trait each, and the functions that they call. Tests find a line by the tag in its comment.
#pragma once

constexpr int kBlocks = 2048;
constexpr int kThreads = 256;
constexpr int kElements = kBlocks * kThreads;

// Each is given 2 * kElements values.
__global__ void divergent(float* data, int rounds);
__global__ void uncoalesced(float* data, int rounds);
__global__ void conflicting(float* data, int rounds);
__global__ void spilling(float* data, int rounds);
__global__ void inlining(float* data, int rounds);
__global__ void calling(float* data, int rounds);
__global__ void without_lineinfo(float* data, int rounds);
__global__ void debug_build(float* data, int rounds);

__device__ __forceinline__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __forceinline__ float polynomial(float x, int rounds) {
  for (int i = 0; i < rounds; ++i) x = x * x * 0.25f + 0.5f;  // line: polynomial
  return x;
}

__device__ __forceinline__ float twice_polynomial(float x, int rounds) {
  return 2 * polynomial(x, rounds);  // line: inner call
}
