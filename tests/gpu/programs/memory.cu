// Steps that allocate, copy and fill memory. Each operation has a size of its own, by which tests know it.
#include <algorithm>
#include <numeric>

#include "steps.h"

__global__ void increment(int* values) { ++values[blockIdx.x * blockDim.x + threadIdx.x]; }

namespace {

constexpr size_t kPitch = 512;

void* device_memory(size_t bytes) {
  void* memory = nullptr;
  CHECK(cudaMalloc(&memory, bytes));
  return memory;
}

void* pinned_memory(size_t bytes) {
  void* memory = nullptr;
  CHECK(cudaMallocHost(&memory, bytes));
  return memory;
}

void copies() {
  void *device = device_memory(kMiB), *other = device_memory(kMiB), *pinned = pinned_memory(kMiB);
  std::vector<char> pageable(kMiB);
  CHECK(cudaMemcpy(device, pageable.data(), 1000, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(pageable.data(), device, 2000, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpyAsync(device, pinned, 300'000, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyAsync(pinned, device, 400'000, cudaMemcpyDefault));
  CHECK(cudaMemcpy(other, device, 500'000, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemcpy2D(device, kPitch, pinned, kPitch, 400, 1500, cudaMemcpyHostToDevice));

  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<char>();
  CHECK(cudaMallocArray(&array, &format, 400, 1750));
  CHECK(cudaMemcpy2DToArray(array, 0, 0, pinned, kPitch, 400, 1750, cudaMemcpyHostToDevice));
  CHECK(cudaDeviceSynchronize());
}

void memsets() {
  void* device = device_memory(kMiB);
  CHECK(cudaMemset(device, 0x5a, 7000));
  CHECK(cudaMemsetAsync(device, 0, 8000));
  CHECK(cudaMemset2D(device, kPitch, 1, 100, 90));
  CHECK(cudaDeviceSynchronize());
}

// Device memory in use goes 16, 48, 32, 40, 32, 0 MiB.
void allocations() {
  void *first = device_memory(16 * kMiB), *second = device_memory(32 * kMiB), *pooled = nullptr;
  CHECK(cudaFree(first));
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMallocAsync(&pooled, 8 * kMiB, stream));
  CHECK(cudaFreeAsync(pooled, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFreeHost(pinned_memory(4 * kMiB)));
  CHECK(cudaFree(second));
}

void hold(int mebibytes) { device_memory(mebibytes * kMiB); }

// Moves 4 MiB to the GPU by faults, back by faults, and to the GPU again by a prefetch.
void unified_memory() {
  constexpr size_t kBytes = 4 * kMiB, kCount = kBytes / sizeof(int);
  int* values = nullptr;
  CHECK(cudaMallocManaged(&values, kBytes));
  std::fill_n(values, kCount, 1);
  increment<<<kCount / 256, 256>>>(values);
  CHECK(cudaDeviceSynchronize());
  std::printf("check=%d\n", std::accumulate(values, values + kCount, 0));
#if CUDART_VERSION >= 13000
  CHECK(cudaMemPrefetchAsync(values, kBytes, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0));
#else
  CHECK(cudaMemPrefetchAsync(values, kBytes, 0));
#endif
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaFree(values));
}

// A copy to the GPU of 1 MiB and a fill of 2 MiB, which may be captured.
void copy_and_fill() {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;  // allows allocating during a capture
  CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
  void *device = device_memory(2 * kMiB), *pinned = pinned_memory(kMiB);
  CHECK(cudaMemcpyAsync(device, pinned, kMiB, cudaMemcpyHostToDevice, current_stream()));
  CHECK(cudaMemsetAsync(device, 0, 2 * kMiB, current_stream()));
}

}  // namespace

Steps memory_steps() {
  return {{"copies", copies},
          {"memsets", memsets},
          {"allocations", allocations},
          {"hold", hold},
          {"unified_memory", unified_memory},
          {"copy_and_fill", copy_and_fill}};
}
