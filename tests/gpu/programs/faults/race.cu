// Threads that use the same shared memory with no barrier between them.
#include "harness.cuh"

namespace {

// Long enough to decide which of two warps comes second.
__device__ void linger() {
  for (const long long start = clock64(); clock64() - start < 1'000'000;) {
  }
}

}  // namespace

namespace missing_barrier {
template <bool kFaulty>
__global__ void reverse(int* values) {
  __shared__ int staged[256];
  staged[threadIdx.x] = values[threadIdx.x];  // expect: other
  if (!kFaulty) __syncthreads();
  values[threadIdx.x] = staged[255 - threadIdx.x];  // expect: read_after_write|write_after_read shared
}
PROGRAM(missing_barrier) {
  Array<int> values(256);
  CHOSEN(reverse)<<<1, 256>>>(values);
  print_checksum(values, 256);
}
}  // namespace missing_barrier

// It gives the right answer every time, since the readers are slow.
namespace late_readers {
template <bool kFaulty>
__global__ void scale(float* values, const float* factor) {
  __shared__ volatile float shared_factor;
  if (threadIdx.x == 0) shared_factor = *factor + 1;  // expect: other
  if (!kFaulty) __syncthreads();
  if (threadIdx.x < 32) return;
  linger();
  values[threadIdx.x] *= shared_factor;  // expect: read_after_write shared read
}
PROGRAM(late_readers) {
  Array<float> values(128), factor(1);
  CHOSEN(scale)<<<1, 128>>>(values, factor);
  print_checksum(values, 128);
}
}  // namespace late_readers

namespace late_writer {
template <bool kFaulty>
__global__ void two_rounds(int* values) {
  __shared__ volatile int pivot;
  if (threadIdx.x == 0) pivot = 3;
  __syncthreads();
  if (threadIdx.x >= 32) values[threadIdx.x] -= pivot;  // expect: other
  if (!kFaulty) __syncthreads();
  if (threadIdx.x < 32) linger();
  if (threadIdx.x == 0) pivot = 5;  // expect: write_after_read shared write
  __syncthreads();
  values[threadIdx.x] *= pivot;
}
PROGRAM(late_writer) {
  Array<int> values(128);
  CHOSEN(two_rounds)<<<1, 128>>>(values);
  print_checksum(values, 128);
}
}  // namespace late_writer

namespace one_slot_for_all_warps {
template <bool kFaulty>
__global__ void block_sum(const int* values, int* total) {
  __shared__ int warp_sums[4];
  if (threadIdx.x < 4) warp_sums[threadIdx.x] = 0;
  __syncthreads();
  int sum = values[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(kAllLanes, sum, step);
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (lane == 0) warp_sums[kFaulty ? lane : warp] = sum;  // expect: write_write shared write
  __syncthreads();
  if (threadIdx.x == 0) *total = warp_sums[0] + warp_sums[1] + warp_sums[2] + warp_sums[3];
}
PROGRAM(one_slot_for_all_warps) {
  Array<int> values(128), total(1);
  CHOSEN(block_sum)<<<1, 128>>>(values, total);
  print_checksum(total, 1);
}
}  // namespace one_slot_for_all_warps

namespace overlapping_partitions {
__global__ void pair_up(int* values, int keys_length) {
  extern __shared__ int keys[];
  int* ranks = keys + keys_length;
  keys[threadIdx.x] = values[threadIdx.x];  // expect: other
  ranks[threadIdx.x] = 100 + threadIdx.x;   // expect: write_write shared write
  __syncthreads();
  values[threadIdx.x] = keys[63 - threadIdx.x] * ranks[63 - threadIdx.x];
}
PROGRAM(overlapping_partitions) {
  Array<int> values(64);
  pair_up<<<1, 64, 128 * sizeof(int)>>>(values, faulty ? 63 : 64);
  print_checksum(values, 64);
}
}  // namespace overlapping_partitions

namespace histogram_without_atomics {
template <bool kFaulty>
__global__ void histogram(const int* values, int* totals) {
  __shared__ int bins[8];
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  int* bin = &bins[values[threadIdx.x]];
  if (kFaulty) ++*bin;  // expect: write_write|read_after_write|write_after_read shared
  if (!kFaulty) atomicAdd(bin, 1);
  __syncthreads();
  if (threadIdx.x < 8) totals[threadIdx.x] = bins[threadIdx.x];
}
PROGRAM(histogram_without_atomics) {
  Array<int> values(256), totals(8);
  CHOSEN(histogram)<<<1, 256>>>(values, totals);
  print_checksum(totals, 8);
}
}  // namespace histogram_without_atomics

namespace counter_cleared_too_late {
template <bool kFaulty>
__global__ void count_large(const int* values, int* total) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // expect: other
  if (!kFaulty) __syncthreads();
  if (values[threadIdx.x] > 3) atomicAdd(&count, 1);  // expect: write_write|read_after_write|write_after_read shared
  __syncthreads();
  if (threadIdx.x == 0) *total = count;
}
PROGRAM(counter_cleared_too_late) {
  Array<int> values(256), total(1);
  CHOSEN(count_large)<<<1, 256>>>(values, total);
  print_checksum(total, 1);
}
}  // namespace counter_cleared_too_late

namespace reduction_without_barriers {
template <bool kFaulty>
__global__ void block_sum(const float* values, float* sums) {
  __shared__ float partial[256];
  const int t = threadIdx.x;
  partial[t] = values[global_index()];
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half) partial[t] += partial[t + half];  // expect: read_after_write|write_after_read shared
    if (!kFaulty) __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}
PROGRAM(reduction_without_barriers) {
  Array<float> values(1024), sums(4);
  CHOSEN(block_sum)<<<4, 256>>>(values, sums);
  print_checksum(sums, 4);
}
}  // namespace reduction_without_barriers

namespace missing_second_barrier {
template <bool kFaulty>
__global__ void matrix_times_vector(const float* matrix, const float* vector, float* product, int side) {
  __shared__ float tile[128];
  const float* row = matrix + global_index() * side;
  float sum = 0;
  for (int start = 0; start < side; start += 128) {
    tile[threadIdx.x] = vector[start + threadIdx.x];  // expect: write_after_read|read_after_write shared
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < 128; ++k) sum += row[start + k] * tile[k];  // expect: other
    if (!kFaulty) __syncthreads();
  }
  product[global_index()] = sum;
}
PROGRAM(missing_second_barrier) {
  Array<float> matrix(384 * 384), vector(384), product(384);
  CHOSEN(matrix_times_vector)<<<3, 128>>>(matrix, vector, product, 384);
  print_checksum(product, 384);
}
}  // namespace missing_second_barrier

namespace scan_in_place {
template <bool kFaulty>
__global__ void running_sums(int* values) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = values[t];
  for (int step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const int earlier = t >= step ? sums[t - step] : 0;  // expect: other
    if (!kFaulty) __syncthreads();
    sums[t] += earlier;  // expect: write_after_read|read_after_write shared
  }
  values[t] = sums[t];
}
PROGRAM(scan_in_place) {
  Array<int> values(128);
  CHOSEN(running_sums)<<<1, 128>>>(values);
  print_checksum(values, 128);
}
}  // namespace scan_in_place

namespace warp_barrier_for_a_block {
template <bool kFaulty>
__global__ void transpose(float* matrix) {
  __shared__ float tile[16][17];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = matrix[16 * y + x];  // expect: other
  kFaulty ? __syncwarp() : __syncthreads();
  matrix[16 * y + x] = tile[x][y];  // expect: read_after_write|write_after_read shared
}
PROGRAM(warp_barrier_for_a_block) {
  Array<float> matrix(256);
  CHOSEN(transpose)<<<1, dim3(16, 16)>>>(matrix);
  print_checksum(matrix, 256);
}
}  // namespace warp_barrier_for_a_block

// Right only on GPUs whose warps run in lockstep.
namespace lockstep_reduction {
template <bool kFaulty>
__global__ void warp_sum(const int* values, int* total) {
  __shared__ volatile int partial[32];
  const int t = threadIdx.x;
  partial[t] = values[t];
  __syncwarp();
  for (int half = 16; half > 0; half /= 2) {
    if (t < half) partial[t] = partial[t] + partial[t + half];  // expect: read_after_write|write_after_read shared
    if (!kFaulty) __syncwarp();
  }
  if (t == 0) *total = partial[0];
}
PROGRAM(lockstep_reduction) {
  Array<int> values(32), total(1);
  CHOSEN(warp_sum)<<<1, 32>>>(values, total);
  print_checksum(total, 1);
}
}  // namespace lockstep_reduction

namespace exchange_within_a_warp {
template <bool kFaulty>
__global__ void swap_pairs(int* values) {
  __shared__ int staged[64];
  staged[threadIdx.x] = values[threadIdx.x];  // expect: other
  if (!kFaulty) __syncwarp();
  values[threadIdx.x] = staged[threadIdx.x ^ 1];  // expect: read_after_write|write_after_read shared
}
PROGRAM(exchange_within_a_warp) {
  Array<int> values(64);
  CHOSEN(swap_pairs)<<<1, 64>>>(values);
  print_checksum(values, 64);
}
}  // namespace exchange_within_a_warp

namespace two_lanes_one_slot {
template <bool kFaulty>
__global__ void keep_every_other(int* values) {
  __shared__ int kept[16];
  const int t = threadIdx.x;
  if (kFaulty || t % 2 == 0) kept[t / 2] = values[t];  // expect: write_write shared write
  __syncwarp();
  values[t] = kept[t % 16];
}
PROGRAM(two_lanes_one_slot) {
  Array<int> values(32);
  CHOSEN(keep_every_other)<<<1, 32>>>(values);
  print_checksum(values, 32);
}
}  // namespace two_lanes_one_slot

namespace barrier_of_half_a_warp {
template <bool kFaulty>
__global__ void reverse(int* values) {
  __shared__ int staged[32];
  const int t = threadIdx.x;
  staged[t] = values[t];  // expect: other
  __syncwarp(kFaulty ? 0xffffu << (t & 16) : kAllLanes);
  values[t] = staged[31 - t];  // expect: read_after_write|write_after_read shared
}
PROGRAM(barrier_of_half_a_warp) {
  Array<int> values(32);
  CHOSEN(reverse)<<<1, 32>>>(values);
  print_checksum(values, 32);
}
}  // namespace barrier_of_half_a_warp

namespace bytes_read_as_words {
template <bool kFaulty>
__global__ void pack(const unsigned char* bytes, unsigned* words) {
  __shared__ unsigned staged[32];
  reinterpret_cast<unsigned char*>(staged)[threadIdx.x] = bytes[threadIdx.x];  // expect: other
  if (!kFaulty) __syncthreads();
  if (threadIdx.x < 32) words[threadIdx.x] = staged[threadIdx.x];  // expect: read_after_write|write_after_read shared
}
PROGRAM(bytes_read_as_words) {
  Array<unsigned char> bytes(128);
  Array<unsigned> words(32);
  CHOSEN(pack)<<<1, 128>>>(bytes, words);
  print_checksum(words, 32);
}
}  // namespace bytes_read_as_words
