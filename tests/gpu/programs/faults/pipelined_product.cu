// A matrix product whose tiles come by cp.async. In its loop, mbarriers alone order the threads.
#include "harness.cuh"
#include "mbarrier.cuh"

namespace {

constexpr int kSide = 256;
constexpr int kTile = 16;
constexpr int kThreads = kTile * kTile;
constexpr int kStages = 3;

struct Stage {
  alignas(16) float a[kTile][kTile];
  alignas(16) float b[kTile][kTile];
  uint64_t filled, emptied;
};

// The first 128 threads copy four values each. Every thread arrives once its own copies are done.
__device__ void start_filling(Stage& stage, const float* a, const float* b, int step) {
  const int t = threadIdx.y * kTile + threadIdx.x, row = t % 64 / 4, column = t % 4 * 4;
  if (t < 128) {
    float* to = t < 64 ? &stage.a[row][column] : &stage.b[row][column];
    const float* from = t < 64 ? &a[(blockIdx.y * kTile + row) * kSide + step * kTile + column]
                               : &b[(step * kTile + row) * kSide + blockIdx.x * kTile + column];
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)),
                 "l"(__cvta_generic_to_global(from))
                 : "memory");
  }
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(&stage.filled)) : "memory");
}

__global__ void pipelined_product(const float* a, const float* b, float* product) {
  constexpr int kSteps = kSide / kTile;
  __shared__ Stage stages[kStages];
  if (threadIdx.y == 0 && threadIdx.x < kStages) {
    set_up(&stages[threadIdx.x].filled, kThreads);
    set_up(&stages[threadIdx.x].emptied, kThreads);
  }
  __syncthreads();
  for (int step = 0; step < kStages - 1; ++step) start_filling(stages[step], a, b, step);
  float sum = 0;
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    if (const int ahead = step + kStages - 1; ahead < kSteps) {
      if (ahead >= kStages) await(&stages[ahead % kStages].emptied, ahead / kStages - 1);
      start_filling(stages[ahead % kStages], a, b, ahead);
    }
    Stage& stage = stages[step % kStages];
    await(&stage.filled, step / kStages);
    for (int k = 0; k < kTile; ++k) sum += stage.a[threadIdx.y][k] * stage.b[k][threadIdx.x];
    arrive(&stage.emptied);
  }
  product[(blockIdx.y * kTile + threadIdx.y) * kSide + global_index()] = sum;
}

}  // namespace

// Prints the GPU's checksum and then the host's, which must be the same.
int main() {
  constexpr int kCount = kSide * kSide;
  Array<float> a(kCount), b(kCount), product(kCount, kUnwritten);
  pipelined_product<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile)>>>(a, b, product);
  print_checksum(product, kCount);

  HostArray<float> host_factor(kCount), host_product(kCount);
  const float* factor = host_factor;
  for (int i = 0; i < kCount; ++i) {
    float sum = 0;
    for (int k = 0; k < kSide; ++k) sum += factor[i / kSide * kSide + k] * factor[k * kSide + i % kSide];
    host_product[i] = sum;
  }
  print_checksum(host_product, kCount * sizeof(float));
}
