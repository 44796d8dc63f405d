// A loop of copies and kernels, in versions that differ in one known way. Usage: compared VERSION
//
//   plain     the baseline
//   slower    `iterate` does 5% more work
//   retuned   `block_sums` has another template argument and launch shape
//   waiting   the host works for 1 ms in each step, while the GPU idles
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int kSteps = 40;
constexpr int kCount = 1 << 24;
constexpr int kInputs = 1 << 20;

__global__ void iterate(float* values, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = values[i];
  for (int round = 0; round < rounds; ++round) value = fmaf(value, 0.999f, 0.001f);
  values[i] = value;
}

__global__ void blend(const float* inputs, float* field) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  field[i] = 0.5f * (field[i] + inputs[i % kInputs]);
}

template <int kThreads>
__global__ void block_sums(const float* field, float* sums) {
  __shared__ float partial[kThreads];
  partial[threadIdx.x] = field[blockIdx.x * kThreads + threadIdx.x];
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__global__ void count_step(int* steps) { ++*steps; }

namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "compared: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class T>
T* zeros(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  check(cudaMemset(memory, 0, count * sizeof(T)));
  return memory;
}

void work_on_host() {
  nvtxRangePushA("prepare");
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  while (std::chrono::steady_clock::now() < end) continue;
  nvtxRangePop();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string version = argc == 2 ? argv[1] : "";
  if (version != "plain" && version != "slower" && version != "retuned" && version != "waiting") {
    std::fprintf(stderr, "usage: compared plain|slower|retuned|waiting\n");
    return 2;
  }
  float* host = nullptr;
  check(cudaMallocHost(&host, kInputs * sizeof(float)));
  for (int i = 0; i < kInputs; ++i) host[i] = 1;
  float *inputs = zeros<float>(kInputs), *field = zeros<float>(kCount), *sums = zeros<float>(kCount / 256);
  int* steps = zeros<int>(1);

  int done = 0;
  while (done < kSteps) {
    nvtxRangePushA("step");
    if (version == "waiting") work_on_host();
    check(cudaMemcpyAsync(inputs, host, kInputs * sizeof(float), cudaMemcpyHostToDevice));
    nvtxRangePushA("solve");
    iterate<<<kInputs / 256, 256>>>(inputs, version == "slower" ? 16800 : 16000);
    blend<<<kCount / 256, 256>>>(inputs, field);
    nvtxRangePop();
    if (version == "retuned") {
      block_sums<1024><<<kCount / 1024, 1024>>>(field, sums);
    } else {
      block_sums<256><<<kCount / 256, 256>>>(field, sums);
    }
    count_step<<<1, 1>>>(steps);
    check(cudaGetLastError());
    check(cudaMemcpy(&done, steps, sizeof done, cudaMemcpyDeviceToHost));
    nvtxRangePop();
  }
  std::printf("steps=%d\n", done);
}
