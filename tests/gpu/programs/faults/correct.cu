// Correct programs that a careless checker would blame.
#include <cooperative_groups.h>

#include "harness.cuh"

constexpr int kCount = 1000;
constexpr size_t kBytes = kCount * sizeof(float);

namespace return_before_a_barrier {
__global__ void reverse(int* values, int count) {
  __shared__ int staged[128];
  if (threadIdx.x >= count) return;
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[count - 1 - threadIdx.x];
}
PROGRAM(return_before_a_barrier) {
  Array<int> values(70);
  reverse<<<1, 128>>>(values, 70);
  print_checksum(values, 70);
}
}  // namespace return_before_a_barrier

namespace barriers_in_uniform_branches {
__global__ void mix(int* values) {
  __shared__ int staged[64];
  int value = values[global_index()];
  for (int round = 0; round <= blockIdx.x; ++round) {
    staged[threadIdx.x] = value;
    if (blockIdx.x % 2 == 0) {
      __syncthreads();
      value += staged[63 - threadIdx.x];
    } else {
      value += __syncthreads_count(value > 3);
      value -= staged[threadIdx.x ^ 32];
    }
    if (__syncthreads_or(value > 1000)) break;
  }
  values[global_index()] = value;
}
PROGRAM(barriers_in_uniform_branches) {
  Array<int> values(6 * 64);
  mix<<<6, 64>>>(values);
  print_checksum(values, 6 * 64);
}
}  // namespace barriers_in_uniform_branches

namespace one_based_pointers {
__global__ void add(float* sums, const float* terms, int count) {
  const int i = global_index() + 1;
  if (i <= count) sums[i] += terms[i];
}
PROGRAM(one_based_pointers) {
  Array<float> before(1024), sums(1024), terms(1024);
  add<<<4, 256>>>(sums - 1, terms - 1, 1024);
  print_checksum(sums, 1024);
}
}  // namespace one_based_pointers

namespace end_pointers {
__global__ void copy_backwards(const float* end, float* begin, const float* limit) {
  for (float* to = begin + threadIdx.x; to < limit; to += blockDim.x) *to = end[begin - to - 1];
}
PROGRAM(end_pointers) {
  Array<float> values(1024), reversed(1024, kUnwritten), after(1024);
  copy_backwards<<<1, 128>>>(values + 1024, reversed, reversed + 1024);
  print_checksum(reversed, 1024);
}
}  // namespace end_pointers

namespace swapped_buffers {
__global__ void diffuse(float* from, float* to, int steps) {
  for (int step = 0; step < steps; ++step) {
    to[threadIdx.x] = from[threadIdx.x] + from[(threadIdx.x + 1) % blockDim.x];
    __syncthreads();
    float* const written = to;
    to = from;
    from = written;
  }
}
PROGRAM(swapped_buffers) {
  Array<float> first(96), second(96, kUnwritten);
  diffuse<<<1, 96>>>(first, second, 5);
  print_checksum(second, 96);
}
}  // namespace swapped_buffers

namespace pointer_to_any_space {
__device__ float table[32] = {1, 2, 3};
__device__ __noinline__ float sum_of(const float* values, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i];
  return sum;
}
__global__ void choose(const float* values, float* sums) {
  __shared__ float staged[32];
  float own[32];
  for (int i = 0; i < 32; ++i) own[i] = i + threadIdx.x;
  staged[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const float* const sources[] = {values, staged, own, table};
  sums[threadIdx.x] = sum_of(sources[threadIdx.x % 4], 1 + threadIdx.x);
}
PROGRAM(pointer_to_any_space) {
  Array<float> values(32), sums(32, kUnwritten);
  choose<<<1, 32>>>(values, sums);
  print_checksum(sums, 32);
}
}  // namespace pointer_to_any_space

namespace struct_padding {
struct alignas(8) Item {
  char tag;
  int value;
};
__global__ void make(Item* items) {
  items[threadIdx.x].tag = 'a';
  items[threadIdx.x].value = threadIdx.x;
}
__global__ void reverse(const Item* items, Item* reversed) {
  __shared__ Item staged[64];
  staged[threadIdx.x] = items[threadIdx.x];
  __syncthreads();
  reversed[threadIdx.x] = staged[63 - threadIdx.x];
}
__global__ void unpack(const Item* items, int* values) {
  const Item item = items[threadIdx.x];
  values[threadIdx.x] = item.tag + item.value;
}
PROGRAM(struct_padding) {
  Array<int> values(64, kUnwritten);
  Item* items;
  cudaMalloc(&items, 128 * sizeof(Item));
  make<<<1, 64>>>(items);
  reverse<<<1, 64>>>(items, items + 64);
  unpack<<<1, 64>>>(items + 64, values);
  print_checksum(values, 64);
  cudaFree(items);
}
}  // namespace struct_padding

namespace bytes_of_one_word {
__global__ void pack(unsigned char* bytes, unsigned* words) {
  __shared__ unsigned staged[32];
  const int spread = threadIdx.x % 32 * 4 + threadIdx.x / 32;  // each byte of a word is another warp's
  reinterpret_cast<unsigned char*>(staged)[spread] = threadIdx.x;
  bytes[spread] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x < 32) words[threadIdx.x] = staged[threadIdx.x] + reinterpret_cast<unsigned*>(bytes)[threadIdx.x];
}
PROGRAM(bytes_of_one_word) {
  Array<unsigned char> bytes(128, kUnwritten);
  Array<unsigned> words(32, kUnwritten);
  pack<<<1, 128>>>(bytes, words);
  print_checksum(words, 32);
}
}  // namespace bytes_of_one_word

namespace all_store_one_flag {
__global__ void any_large(const int* values, int* result) {
  __shared__ int found;
  found = 0;
  __syncthreads();
  if (values[threadIdx.x] > 5) found = 1;
  __syncthreads();
  *result = found;
}
PROGRAM(all_store_one_flag) {
  Array<int> values(256), result(1, kUnwritten);
  any_large<<<1, 256>>>(values, result);
  print_checksum(result, 1);
}
}  // namespace all_store_one_flag

namespace shared_atomics {
__global__ void summarise(const int* values, float* summary) {
  __shared__ int bins[8], largest;
  __shared__ float sum;
  __shared__ double exact_sum;
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  if (threadIdx.x == 8) largest = 0, sum = 0, exact_sum = 0;
  __syncthreads();
  const int value = values[threadIdx.x];
  atomicAdd(&bins[value], 1);
  atomicMax(&largest, value);
  atomicAdd(&sum, value);
  atomicAdd(&exact_sum, value);
  __syncthreads();
  if (threadIdx.x < 8) summary[threadIdx.x] = bins[threadIdx.x] + largest + sum + exact_sum;
}
PROGRAM(shared_atomics) {
  Array<int> values(512);
  Array<float> summary(8, kUnwritten);
  summarise<<<1, 512>>>(values, summary);
  print_checksum(summary, 8);
}
}  // namespace shared_atomics

namespace group_tiles {
namespace groups = cooperative_groups;
__global__ void tile_sums(int* values) {
  __shared__ int staged[128];
  const auto tile = groups::tiled_partition<8>(groups::this_thread_block());
  int* own = staged + threadIdx.x / 8 * 8;
  int value = values[threadIdx.x];
  for (int round = 0; round <= threadIdx.x / 8 % 3; ++round) {  // the tiles of a warp go different ways
    own[tile.thread_rank()] = value;
    tile.sync();
    value += own[7 - tile.thread_rank()];
    tile.sync();
  }
  for (int step = 4; step > 0; step /= 2) value += tile.shfl_xor(value, step);
  if (value % 3 == 0) {
    const groups::coalesced_group active = groups::coalesced_threads();
    value += active.shfl(1, 0);
  }
  values[threadIdx.x] = value;
}
PROGRAM(group_tiles) {
  Array<int> values(128);
  tile_sums<<<1, 128>>>(values);
  print_checksum(values, 128);
}
}  // namespace group_tiles

// The full mask is right for a warp whose other lanes have exited or never existed.
namespace partial_warps {
__global__ void vote(unsigned* values, int count) {
  if (threadIdx.x >= count) return;
  const unsigned value = values[threadIdx.x];
  const unsigned large = __ballot_sync(kAllLanes, value > 3);
  if (value > 3) values[threadIdx.x] = __shfl_sync(large, value, __ffs(large) - 1);
  __syncwarp();
}
PROGRAM(partial_warps) {
  Array<unsigned> values(48);
  vote<<<1, 48>>>(values, 48);
  vote<<<1, 64>>>(values, 41);
  print_checksum(values, 48);
}
}  // namespace partial_warps

// One warp produces and another consumes, while two more keep a barrier of their own.
namespace named_barriers {
__global__ void hand_over(int* values, int rounds) {
  __shared__ int slots[32], pair[64];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int value = values[threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
    if (warp == 0) {
      if (round > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      slots[lane] = value + round;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (warp == 1) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      value += slots[31 - lane];
      if (round + 1 < rounds) asm volatile("bar.arrive 2, 64;" ::: "memory");
    } else {
      pair[threadIdx.x - 64] = value;
      asm volatile("bar.sync 3, 64;" ::: "memory");
      value += pair[127 - threadIdx.x];
      asm volatile("bar.sync 3, 64;" ::: "memory");
    }
  }
  values[threadIdx.x] = value;
}
PROGRAM(named_barriers) {
  Array<int> values(128);
  hand_over<<<1, 128>>>(values, 4);
  print_checksum(values, 128);
}
}  // namespace named_barriers

namespace device_printf {
__global__ void show(const float* values) {
  if (threadIdx.x == 5) printf("%s %d is %.1f\n", "value", threadIdx.x, values[threadIdx.x]);
}
PROGRAM(device_printf) {
  Array<float> values(32);
  show<<<1, 32>>>(values);
  print_checksum(values, 32);
}
}  // namespace device_printf

namespace device_malloc {
__device__ int* lists[32];
__global__ void build(int length) {
  int* list = lists[threadIdx.x] = static_cast<int*>(malloc(length * sizeof(int)));
  for (int i = 0; i < length; ++i) list[i] = i * threadIdx.x;
}
__global__ void consume(int* sums, int length) {
  int* list = lists[31 - threadIdx.x];
  for (int i = 0; i < length; ++i) sums[threadIdx.x] += list[i];
  free(list);
}
PROGRAM(device_malloc) {
  Array<int> sums(32, kZeros);
  build<<<1, 32>>>(9);
  consume<<<1, 32>>>(sums, 9);
  print_checksum(sums, 32);
}
}  // namespace device_malloc

namespace recursion {
__device__ __noinline__ int tree_sum(const int* nodes, int node, int count, const int* path) {
  if (node >= count) return path[node % 2];
  const int own_path[2] = {path[1], nodes[node]};
  return tree_sum(nodes, 2 * node + 1, count, own_path) + tree_sum(nodes, 2 * node + 2, count, own_path) * 2;
}
__global__ void subtree_sums(const int* nodes, int* sums, int count) {
  sums[threadIdx.x] = tree_sum(nodes, threadIdx.x, count, nodes);
}
PROGRAM(recursion) {
  Array<int> nodes(31), sums(31, kUnwritten);
  subtree_sums<<<1, 31>>>(nodes, sums, 31);
  print_checksum(sums, 31);
}
}  // namespace recursion

namespace function_pointers {
__device__ __noinline__ void twice(int* value) { *value *= 2; }
__device__ __noinline__ void negate(int* value) { *value = -*value; }
__device__ void (*operations[])(int*) = {twice, negate};
__global__ void apply(int* values) { operations[threadIdx.x % 2](values + threadIdx.x); }
PROGRAM(function_pointers) {
  Array<int> values(64);
  apply<<<1, 64>>>(values);
  print_checksum(values, 64);
}
}  // namespace function_pointers

// A block of 1,024 threads has 64 registers for each, so the checks have none to spare.
namespace many_registers {
constexpr int kHeld = 44;
__global__ void stir(unsigned* values, int rounds) {
  __shared__ unsigned staged[1024];
  unsigned held[kHeld];
#pragma unroll
  for (int i = 0; i < kHeld; ++i) held[i] = values[i * 1024 + threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    staged[threadIdx.x] = held[0];
    __syncthreads();
    const unsigned other = staged[1023 - threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kHeld; ++i) held[i] = held[i] * other + held[(i + 1) % kHeld];
  }
#pragma unroll
  for (int i = 0; i < kHeld; ++i) values[i * 1024 + threadIdx.x] = held[i];
}
PROGRAM(many_registers) {
  Array<unsigned> values(kHeld * 1024);
  stir<<<1, 1024>>>(values, 3);
  print_checksum(values, kHeld * 1024);
}
}  // namespace many_registers

// The most that a kernel may declare, so the checks can add none.
namespace all_of_shared_memory {
constexpr int kWords = 48 * 1024 / sizeof(int);
__global__ void reverse(int* values) {
  __shared__ int staged[kWords];
  for (int i = threadIdx.x; i < kWords; i += blockDim.x) staged[i] = values[i];
  __syncthreads();
  for (int i = threadIdx.x; i < kWords; i += blockDim.x) values[i] = staged[kWords - 1 - i];
}
PROGRAM(all_of_shared_memory) {
  Array<int> values(kWords);
  reverse<<<1, 256>>>(values);
  print_checksum(values, kWords);
}
}  // namespace all_of_shared_memory

namespace written_by_the_host {
__constant__ float factors[4];
__device__ float offsets[kCount];
__managed__ float bias;
__global__ void combine(const float* managed, const float* pinned, const float* registered, float* sums) {
  const int i = global_index();
  if (i < kCount) sums[i] = factors[i % 4] * managed[i] + pinned[i] + registered[i] + offsets[i] + bias;
}
PROGRAM(written_by_the_host) {
  Array<float> sums(kCount, kUnwritten);
  HostArray<float> plain(kCount);
  float *managed, *pinned, *registered;
  cudaMallocManaged(&managed, kBytes);
  cudaMallocHost(&pinned, kBytes);
  cudaHostRegister(plain, kBytes, cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&registered, plain, 0);
  fill_on_host(managed, kCount);
  fill_on_host(pinned, kCount);
  cudaMemcpyToSymbol(factors, plain, sizeof factors);
  cudaMemcpyToSymbol(offsets, plain, sizeof offsets);
  bias = 2;
  combine<<<blocks_for(kCount), 256>>>(managed, pinned, registered, sums);
  print_checksum(sums, kCount);
  cudaHostUnregister(plain);
  cudaFreeHost(pinned);
  cudaFree(managed);
}
}  // namespace written_by_the_host

namespace memory_of_a_graph {
__global__ void add(float* sums, const float* terms) { sums[threadIdx.x] += terms[threadIdx.x]; }
PROGRAM(memory_of_a_graph) {
  Array<float> terms(256), copied(256, kUnwritten), sums(256, kUnwritten);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  float* scratch;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&scratch, 256 * sizeof(float), stream);
  cudaMemsetAsync(scratch, 0, 256 * sizeof(float), stream);
  cudaMemsetAsync(sums, 0, 256 * sizeof(float), stream);
  cudaMemcpyAsync(copied, terms, 256 * sizeof(float), cudaMemcpyDeviceToDevice, stream);
  add<<<1, 256, 0, stream>>>(scratch, copied);
  add<<<1, 256, 0, stream>>>(sums, scratch);
  cudaFreeAsync(scratch, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  for (int round = 0; round < 3; ++round) cudaGraphLaunch(runnable, stream);
  print_checksum(sums, 256);
}
}  // namespace memory_of_a_graph

// The host frees the memory while the kernel that uses it has yet to run.
namespace freed_in_stream_order {
__global__ void slow_ramp(float* values) {
  for (const long long start = clock64(); clock64() - start < 20'000'000;) {
  }
  values[threadIdx.x] = threadIdx.x;
}
__global__ void add(float* sums, const float* terms) { sums[threadIdx.x] += terms[threadIdx.x]; }
PROGRAM(freed_in_stream_order) {
  Array<float> sums(256);
  for (int round = 0; round < 2; ++round) {
    float* scratch;
    cudaMallocAsync(&scratch, kBytes, nullptr);
    slow_ramp<<<1, 256>>>(scratch);
    add<<<1, 256>>>(sums, scratch);
    cudaFreeAsync(scratch, nullptr);
  }
  print_checksum(sums, 256);
}
}  // namespace freed_in_stream_order

namespace cluster_of_blocks {
__global__ void swap_halves(int* values) {
  __shared__ int received[32];
#if __CUDA_ARCH__ >= 900
  const auto cluster = cooperative_groups::this_cluster();
  cluster.sync();
  cluster.map_shared_rank(received, cluster.block_rank() ^ 1)[threadIdx.x] = values[global_index()];
  cluster.sync();
#else
  received[threadIdx.x] = values[global_index()];
#endif
  values[global_index()] = received[threadIdx.x];
}
PROGRAM(cluster_of_blocks) {
  Array<int> values(64);
  cudaLaunchAttribute pairs{cudaLaunchAttributeClusterDimension};
  pairs.val.clusterDim = {2, 1, 1};
  int can_cluster = 0;
  cudaDeviceGetAttribute(&can_cluster, cudaDevAttrClusterLaunch, 0);
  const cudaLaunchConfig_t config{2, 32, 0, nullptr, &pairs, can_cluster != 0 ? 1U : 0U};
  cudaLaunchKernelEx(&config, swap_halves, &values[0]);
  print_checksum(values, 64);
}
}  // namespace cluster_of_blocks

namespace errors_that_are_handled {
__global__ void slow_ramp(float* values) {
  for (const long long start = clock64(); clock64() - start < 2'000'000;) {
  }
  values[threadIdx.x] = threadIdx.x;
}
PROGRAM(errors_that_are_handled) {
  float* values;
  if (cudaMalloc(&values, size_t{1} << 46) != cudaSuccess) {
    cudaGetLastError();
    cudaMalloc(&values, kBytes);
  }
  slow_ramp<<<1, 2048>>>(values);
  if (cudaGetLastError() != cudaSuccess) slow_ramp<<<1, 256>>>(values);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
  }
  print_checksum(values, 256 * sizeof(float));
  cudaFree(values);
}
}  // namespace errors_that_are_handled
