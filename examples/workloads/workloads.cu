// Reference CUDA workloads with known answers. Usage: workloads NAME [N]
// Each prints "loop_s=<seconds>" for its steady part and "check=<value>", which no profiler may change.
// With WORKLOADS_EVENTS set, it also prints "event_s=<seconds>": the steady part as timed by CUDA events.
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call)                                                   \
  do {                                                                \
    if (cudaError_t e = (call); e != cudaSuccess) {                   \
      std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(e)); \
      std::exit(1);                                                   \
    }                                                                 \
  } while (0)

__global__ void tick(int* counter) { atomicAdd(counter, 1); }

// 2 * n^3 single-precision operations, n^3 of them fused multiply-adds.
__global__ void matmul_tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float tile_a[32][32], tile_b[32][32];
  const int row = blockIdx.y * 32 + threadIdx.y, col = blockIdx.x * 32 + threadIdx.x;
  float sum = 0;
  for (int t = 0; t < n; t += 32) {
    tile_a[threadIdx.y][threadIdx.x] = a[row * n + t + threadIdx.x];
    tile_b[threadIdx.y][threadIdx.x] = b[(t + threadIdx.y) * n + col];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += tile_a[threadIdx.y][k] * tile_b[k][threadIdx.x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

// Reads 8 bytes and writes 4 per element, in place: a replay that does not restore y changes the answer.
__global__ void saxpy(float alpha, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += alpha * x[i];
}

// One level of a breadth-first search over a side x side grid: same launch shape, different work each time.
__global__ void bfs_expand(int* level, int side, int depth, int* changed) {
  const int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v >= side * side || level[v] != depth) return;
  const int x = v % side, y = v / side;
  const int next[4] = {x ? v - 1 : v, x + 1 < side ? v + 1 : v, y ? v - side : v, y + 1 < side ? v + side : v};
  for (int u : next)
    if (level[u] < 0) level[u] = depth + 1, *changed = 1;
}

__global__ void fill(float* p, float value, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) p[i] = value;
}

template <class T>
T* device_array(size_t n) {
  T* p;
  CHECK(cudaMalloc(&p, n * sizeof(T)));
  CHECK(cudaMemset(p, 0, n * sizeof(T)));
  return p;
}

template <class T>
T read_back(const T* p) {
  T value;
  CHECK(cudaMemcpy(&value, p, sizeof(T), cudaMemcpyDeviceToHost));
  return value;
}

// Events in the default stream wait for every blocking stream, so they enclose all that the body launches.
template <class Body>
void timed_by_events(Body body) {
  cudaEvent_t before, after;
  CHECK(cudaEventCreate(&before));
  CHECK(cudaEventCreate(&after));
  CHECK(cudaEventRecord(before));
  body();
  CHECK(cudaEventRecord(after));
  CHECK(cudaEventSynchronize(after));
  float milliseconds;
  CHECK(cudaEventElapsedTime(&milliseconds, before, after));
  std::printf("event_s=%.6f ", milliseconds / 1e3);
}

template <class Body>
void timed(const char* name, Body body) {
  const bool with_events = std::getenv("WORKLOADS_EVENTS") != nullptr;
  CHECK(cudaDeviceSynchronize());
  nvtxRangePushA(name);
  const auto start = std::chrono::steady_clock::now();
  with_events ? timed_by_events(body) : body();
  CHECK(cudaDeviceSynchronize());
  std::printf("loop_s=%.4f ", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  nvtxRangePop();
}

// n launches of an almost empty kernel: the worst case for tracing overhead.
double storm(int n) {
  int* counter = device_array<int>(1);
  tick<<<1, 1>>>(counter);
  timed("storm", [&] {
    for (int i = 1; i < n; ++i) tick<<<1, 1>>>(counter);
  });
  return read_back(counter);
}

// n launches of a CUDA graph of 100 kernels.
double graph(int n) {
  int* counter = device_array<int>(1);
  cudaStream_t stream;
  cudaGraph_t captured;
  cudaGraphExec_t exec;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 100; ++i) tick<<<1, 1, 0, stream>>>(counter);
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&exec, captured));
  timed("graph", [&] {
    for (int i = 0; i < n; ++i) CHECK(cudaGraphLaunch(exec, stream));
  });
  return read_back(counter);
}

// n products of 4096 x 4096 matrices.
double matmul(int n) {
  constexpr int side = 4096, count = side * side;
  float *a = device_array<float>(count), *b = device_array<float>(count), *c = device_array<float>(count);
  fill<<<count / 256, 256>>>(a, 1.0f, count);
  fill<<<count / 256, 256>>>(b, 0.5f, count);
  timed("matmul", [&] {
    for (int i = 0; i < n; ++i) matmul_tiled<<<dim3(side / 32, side / 32), dim3(32, 32)>>>(a, b, c, side);
  });
  return read_back(c);
}

// n passes over 2^26 elements, bound by memory bandwidth.
double stream(int n) {
  constexpr int count = 1 << 26;
  float *x = device_array<float>(count), *y = device_array<float>(count);
  fill<<<count / 256, 256>>>(x, 1.0f, count);
  timed("stream", [&] {
    for (int i = 0; i < n; ++i) saxpy<<<count / 256, 256>>>(2.0f, x, y, count);
  });
  return read_back(y);
}

// A search over an n x n grid: 2n - 1 launches, each followed by a blocking copy.
double bfs(int n) {
  int *level = device_array<int>(size_t(n) * n), *changed = device_array<int>(1), depth = 0;
  CHECK(cudaMemset(level + 1, 0xff, (size_t(n) * n - 1) * sizeof(int)));
  timed("bfs", [&] {
    do {
      CHECK(cudaMemset(changed, 0, sizeof(int)));
      bfs_expand<<<(n * n + 255) / 256, 256>>>(level, n, depth++, changed);
    } while (read_back(changed));
  });
  return read_back(level + size_t(n) * n - 1);
}

// Copy in, compute, copy out, in 8 chunks spread over n streams: 1 overlaps nothing, 4 overlaps the copies.
double overlap(int n) {
  constexpr int chunks = 8, chunk = 1 << 23;
  float *host, *x = device_array<float>(chunks * chunk), *y = device_array<float>(chunks * chunk);
  CHECK(cudaMallocHost(&host, sizeof(float) * chunks * chunk));
  for (int i = 0; i < chunks * chunk; ++i) host[i] = 1.0f;
  std::vector<cudaStream_t> streams(n);
  for (auto& s : streams) CHECK(cudaStreamCreate(&s));
  saxpy<<<1, 256>>>(0.0f, x, y, 256);
  timed("overlap", [&] {
    for (int c = 0; c < chunks; ++c) {
      const int at = c * chunk;
      cudaStream_t s = streams[c % n];
      CHECK(cudaMemcpyAsync(x + at, host + at, chunk * sizeof(float), cudaMemcpyHostToDevice, s));
      for (int r = 0; r < 10; ++r) saxpy<<<chunk / 256, 256, 0, s>>>(1.0f, x + at, y + at, chunk);
      CHECK(cudaMemcpyAsync(host + at, y + at, chunk * sizeof(float), cudaMemcpyDeviceToHost, s));
    }
  });
  return host[chunks * chunk - 1];
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    double (*run)(int);
    int n;
  } table[] = {{"storm", storm, 500000}, {"graph", graph, 5000}, {"matmul", matmul, 30},
               {"stream", stream, 2000}, {"bfs", bfs, 2048},     {"overlap", overlap, 1}};
  for (const auto& w : table)
    if (argc > 1 && w.name == std::string(argv[1])) {
      std::printf("check=%.1f\n", w.run(argc > 2 ? std::atoi(argv[2]) : w.n));
      return 0;
    }
  std::fprintf(stderr, "usage: workloads storm|graph|matmul|stream|bfs|overlap [N]\n");
  return 2;
}
