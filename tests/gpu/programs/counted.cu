// Steps whose counters are known, and steps that measuring could hang or change.
#include <dlfcn.h>

#include <random>
#include <thread>

#include "steps.h"

constexpr int kElements = 1 << 22;

// Each lane of a warp reads another word of one bank.
__global__ void bank_conflicts(float* out) {
  __shared__ float tile[32 * 32];
  tile[threadIdx.x] = static_cast<float>(threadIdx.x);
  __syncthreads();
  const volatile float* column = tile + threadIdx.x % 32 * 32;
  float sum = 0;
  for (int i = 0; i < 32; ++i) sum += column[i];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Each lane reads one word of a sector of its own.
__global__ void strided_loads(const float* in, float* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * 32];
}

__global__ void add_one(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

__global__ void uneven(float* out, int rounds) {
  float value = out[threadIdx.x];
  for (int i = 0; i < rounds; ++i) value = value * 0.5f + 1;
  if (value < 0) out[threadIdx.x] = value;
}

__global__ void greet() { printf("hello from the GPU\n"); }

__global__ void wait_for_other(volatile int* own, volatile const int* other) {
  *own = 1;
  while (*other == 0) continue;
}

namespace {

float* array(size_t count) {
  float* values = nullptr;
  CHECK(cudaMalloc(&values, count * sizeof(float)));
  CHECK(cudaMemset(values, 0, count * sizeof(float)));
  return values;
}

void launch_bank_conflicts() { bank_conflicts<<<1024, 1024>>>(array(kElements)); }

void launch_strided_loads() { strided_loads<<<kElements / 32 / 256, 256>>>(array(kElements), array(kElements)); }

// In place, on 16 MiB that fit in the L2 cache of a large GPU.
void add_ones(int count) {
  static float* const values = array(kElements);
  for (int i = 0; i < count; ++i) add_one<<<kElements / 256, 256, 0, current_stream()>>>(values);
  if (current_stream() != nullptr) return;
  float last = 0;
  CHECK(cudaMemcpy(&last, values + kElements - 1, sizeof last, cudaMemcpyDeviceToHost));
  std::printf("sum=%g\n", last);
}

void add_one_in_host_memory() {
  float* pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, 256 * sizeof(float)));
  pinned[0] = 0;
  add_one<<<1, 256>>>(pinned);
  CHECK(cudaDeviceSynchronize());
  std::printf("pinned=%g\n", pinned[0]);
}

// One launch in five, at random, does ten times the work.
void launch_skewed(int count) {
  float* out = array(256);
  std::mt19937 random(1);
  for (int i = 0; i < count; ++i) {
    const unsigned rounds = 1600 + random() % 800;
    uneven<<<1024, 256>>>(out, static_cast<int>(random() % 5 == 0 ? 10 * rounds : rounds));
  }
  CHECK(cudaDeviceSynchronize());
}

void launch_greetings(int count) {
  for (int i = 0; i < count; ++i) greet<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
}

void launch_mutual_waiters() {
  auto* flags = reinterpret_cast<int*>(array(2));
  CHECK(cudaDeviceSynchronize());
  for (const int side : {0, 1}) {
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    wait_for_other<<<1, 1, 0, stream>>>(flags + side, flags + 1 - side);
  }
  CHECK(cudaDeviceSynchronize());
}

void share_memory() {
  cudaIpcMemHandle_t handle;
  CHECK(cudaIpcGetMemHandle(&handle, array(kElements)));
}

void start_idle_thread() {
  std::thread([] { std::this_thread::sleep_for(std::chrono::hours(1)); }).detach();
}

// cuBLAS is opened here, so that the other steps start quickly and build without it.
void multiply_bf16() {
  constexpr int kSide = 4096, kBf16 = 14, kComputeFp32 = 68, kAnyAlgorithm = -1;
  void* library = dlopen(("libcublas.so." + std::to_string(CUDART_VERSION / 1000)).c_str(), RTLD_NOW);
  const auto create = reinterpret_cast<int (*)(void**)>(dlsym(library, "cublasCreate_v2"));
  const auto multiply =
      reinterpret_cast<int (*)(void*, int, int, int, int, int, const void*, const void*, int, int, const void*, int,
                               int, const void*, void*, int, int, int, int)>(dlsym(library, "cublasGemmEx"));
  void* handle = nullptr;
  const float one = 1, zero = 0;
  const size_t floats = size_t{kSide} * kSide / 2;
  if (create == nullptr || create(&handle) != 0 ||
      multiply(handle, 0, 0, kSide, kSide, kSide, &one, array(floats), kBf16, kSide, array(floats), kBf16, kSide, &zero,
               array(floats), kBf16, kSide, kComputeFp32, kAnyAlgorithm) != 0) {
    std::fprintf(stderr, "cuBLAS is missing, or failed\n");
    std::exit(1);
  }
  CHECK(cudaDeviceSynchronize());
}

}  // namespace

Steps counted_steps() {
  return {{"bank_conflicts", launch_bank_conflicts},
          {"strided_loads", launch_strided_loads},
          {"bf16_gemm", multiply_bf16},
          {"add_ones", add_ones},
          {"add_one_pinned", add_one_in_host_memory},
          {"skewed", launch_skewed},
          {"greetings", launch_greetings},
          {"mutual_wait", launch_mutual_waiters},
          {"share_memory", share_memory},
          {"idle_thread", start_idle_thread}};
}
