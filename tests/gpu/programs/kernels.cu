// Steps that launch kernels.
#include <cstdint>

#include "steps.h"

__device__ int counter;

__global__ void tick() { atomicAdd(&counter, 1); }

// The same work under another name, for launches that a test must tell apart.
__global__ void tock() { atomicAdd(&counter, 1); }

__device__ uint64_t device_time_ns() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void spin(uint64_t duration_ns) {
  const uint64_t end = device_time_ns() + duration_ns;
  while (device_time_ns() < end) continue;
}

namespace shapes {

template <class T, int kCount>
__global__ void staged(T value) {
  __shared__ T stage[kCount];
  stage[threadIdx.x] = value;
  __syncthreads();
  atomicAdd(&counter, static_cast<int>(stage[threadIdx.x ^ 1]));
}

}  // namespace shapes

extern "C" __global__ void unmangled() {}

cudaStream_t& current_stream() {
  thread_local cudaStream_t stream = nullptr;
  return stream;
}

void launch_tick(cudaStream_t stream) { tick<<<1, 1, 0, stream>>>(); }

void launch_spin(int milliseconds, cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(milliseconds * 1'000'000ULL); }

namespace {

void synchronize() { CHECK(cudaDeviceSynchronize()); }

// Waits for the launches, unless they are being captured.
template <void (*kKernel)()>
void launch_and_wait(int count) {
  for (int i = 0; i < count; ++i) kKernel<<<1, 1, 0, current_stream()>>>();
  CHECK(cudaGetLastError());
  if (current_stream() == nullptr) synchronize();
}

void spin_without_waiting(int milliseconds) { launch_spin(milliseconds, current_stream()); }

void check() {
  int value = 0;
  CHECK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  std::printf("check=%d\n", value);
}

void shaped_launches() {
  shapes::staged<float, 64><<<dim3(2, 3, 4), dim3(8, 4, 2), 1024>>>(1);
  unmangled<<<1, 1>>>();
  synchronize();
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, shapes::staged<float, 64>));
  std::printf("registers=%d\n", attributes.numRegs);
}

void cooperative_launch() {
  CHECK(cudaLaunchCooperativeKernel(tock, dim3(4), dim3(32), nullptr));
  synchronize();
}

void cluster_launch() {
  int supported = 0;
  CHECK(cudaDeviceGetAttribute(&supported, cudaDevAttrClusterLaunch, 0));
  std::printf("clusters=%d\n", supported);
  if (!supported) return;
  cudaLaunchAttribute cluster = {};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {4, 2, 1};
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(8, 4);
  config.blockDim = dim3(32);
  config.attrs = &cluster;
  config.numAttrs = 1;
  CHECK(cudaLaunchKernelEx(&config, tock));
  synchronize();
}

void refused_launch() {
  tock<<<1, 4096>>>();
  std::printf("refused=%d\n", cudaGetLastError());
}

void reset_device() { CHECK(cudaDeviceReset()); }

// Under the names of the `devices` table's columns.
void describe_device() {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  std::printf("compute_major=%d compute_minor=%d sm_count=%d memory_bytes=%zu l2_bytes=%d memory_bus_bits=%d\n",
              device.major, device.minor, device.multiProcessorCount, device.totalGlobalMem, device.l2CacheSize,
              device.memoryBusWidth);
  std::printf("warp_size=%d max_threads_per_sm=%d max_blocks_per_sm=%d max_threads_per_block=%d\n", device.warpSize,
              device.maxThreadsPerMultiProcessor, device.maxBlocksPerMultiProcessor, device.maxThreadsPerBlock);
  std::printf("registers_per_sm=%d registers_per_block=%d\n", device.regsPerMultiprocessor, device.regsPerBlock);
  std::printf("shared_bytes_per_sm=%zu shared_bytes_per_block=%zu reserved_shared_bytes_per_block=%zu\n",
              device.sharedMemPerMultiprocessor, device.sharedMemPerBlockOptin, device.reservedSharedMemPerBlock);
  std::printf("%s\n", device.name);
}

}  // namespace

Steps kernel_steps() {
  return {{"ticks", launch_and_wait<tick>},
          {"tocks", launch_and_wait<tock>},
          {"spin", spin_without_waiting},
          {"sync", synchronize},
          {"check", check},
          {"shaped_launches", shaped_launches},
          {"cooperative_launch", cooperative_launch},
          {"cluster_launch", cluster_launch},
          {"refused_launch", refused_launch},
          {"reset", reset_device},
          {"describe_device", describe_device}};
}
