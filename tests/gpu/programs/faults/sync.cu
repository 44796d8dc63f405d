// Barriers that not all threads reach together, and warp primitives with the wrong lanes.
#include "harness.cuh"

namespace barrier_in_a_branch {
template <bool kFaulty>
__global__ void rotate(int* values, int count) {
  __shared__ int staged[128];
  const int t = threadIdx.x;
  int next = 0;
  if (t < count) staged[t] = values[t];
  if (!kFaulty || t < count) __syncthreads();  // expect: divergent_barrier
  if (t < count) next = staged[(t + 1) % count];
  __syncthreads();  // expect: other
  values[t] = next;
}
PROGRAM(barrier_in_a_branch) {
  Array<int> values(128);
  CHOSEN(rotate)<<<1, 128>>>(values, 64);
  print_checksum(values, 128);
}
}  // namespace barrier_in_a_branch

namespace barrier_in_each_branch {
template <bool kFaulty>
__global__ void hand_over(float* values) {
  __shared__ float staged[64];
  const int t = threadIdx.x;
  if (t < 64) {
    staged[t] = 2 * values[t];
    if (kFaulty) __syncthreads();  // expect: divergent_barrier
    values[t] = 0;
  } else if (kFaulty) {
    __syncthreads();  // expect: other
  }
  if (!kFaulty) __syncthreads();
  if (t >= 64) values[t] += staged[t - 64];
}
PROGRAM(barrier_in_each_branch) {
  Array<float> values(128);
  CHOSEN(hand_over)<<<1, 128>>>(values);
  print_checksum(values, 128);
}
}  // namespace barrier_in_each_branch

namespace loop_of_uneven_length {
template <bool kFaulty>
__global__ void sum_tiles(const float* values, float* total, int count) {
  __shared__ float sums[128];
  const int t = threadIdx.x;
  sums[t] = 0;
#pragma unroll 1
  for (int i = t; i < (kFaulty ? count : count + t); i += blockDim.x) {
    if (i < count) sums[t] += values[i];
    __syncthreads();  // expect: divergent_barrier
  }
  __syncthreads();  // expect: other
  if (t == 0) *total = sums[0] + sums[127];
}
PROGRAM(loop_of_uneven_length) {
  Array<float> values(320), total(1);
  CHOSEN(sum_tiles)<<<1, 128>>>(values, total, 320);
  print_checksum(total, 1);
}
}  // namespace loop_of_uneven_length

namespace loop_left_early {
template <bool kFaulty>
__global__ void halve(int* values, const int* rounds_of_warp, int most_rounds) {
  __shared__ int results[96];
  const int rounds = rounds_of_warp[threadIdx.x / 32];
  int value = values[threadIdx.x] << 8;
#pragma unroll 1
  for (int round = 0; round < most_rounds; ++round) {
    if (kFaulty && round == rounds) break;
    if (round < rounds) value /= 2;
    __syncthreads();  // expect: divergent_barrier
  }
  results[threadIdx.x] = value;
  __syncthreads();  // expect: other
  values[threadIdx.x] = results[95 - threadIdx.x];
}
PROGRAM(loop_left_early) {
  Array<int> values(96), rounds_of_warp(3);
  CHOSEN(halve)<<<1, 96>>>(values, rounds_of_warp, 3);
  print_checksum(values, 96);
}
}  // namespace loop_left_early

namespace barrier_in_a_called_function {
__device__ __noinline__ int broadcast(int value, int* slot) {
  if (threadIdx.x == 0) *slot = value;
  __syncthreads();  // expect: divergent_barrier
  return *slot;
}
template <bool kFaulty>
__global__ void subtract_first(int* values, int count) {
  __shared__ int slot;
  const int value = values[threadIdx.x];
  int first = 0;
  if (!kFaulty || threadIdx.x < count) first = broadcast(value, &slot);
  __syncthreads();  // expect: other
  if (threadIdx.x < count) values[threadIdx.x] = value - first;
}
PROGRAM(barrier_in_a_called_function) {
  Array<int> values(128);
  CHOSEN(subtract_first)<<<1, 128>>>(values, 96);
  print_checksum(values, 128);
}
}  // namespace barrier_in_a_called_function

namespace barrier_splits_a_warp {
template <bool kFaulty>
__global__ void reverse(int* values, int count) {
  __shared__ int staged[64];
  const int t = threadIdx.x;
  int mirrored = 0;
  if (t < count) staged[t] = values[t];
  if (!kFaulty || t < count) __syncthreads();  // expect: divergent_barrier
  if (t < count) mirrored = staged[count - 1 - t];
  __syncthreads();  // expect: other
  values[t] = mirrored;
}
PROGRAM(barrier_splits_a_warp) {
  Array<int> values(64);
  CHOSEN(reverse)<<<1, 64>>>(values, 63);
  print_checksum(values, 64);
}
}  // namespace barrier_splits_a_warp

namespace mask_of_half_the_lanes {
__global__ void warp_sum(int* values, unsigned mask) {
  int sum = values[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(mask, sum, step);  // expect: wrong_mask
  values[threadIdx.x] = sum;
}
PROGRAM(mask_of_half_the_lanes) {
  Array<int> values(32);
  warp_sum<<<1, 32>>>(values, faulty ? 0xffff : kAllLanes);
  print_checksum(values, 32);
}
}  // namespace mask_of_half_the_lanes

namespace mask_one_lane_short {
template <bool kFaulty>
__global__ void twice(int* values, int last) {
  const unsigned mask = __ballot_sync(kAllLanes, kFaulty ? threadIdx.x < last : threadIdx.x <= last);
  if (threadIdx.x > last) return;
  values[threadIdx.x] *= 2;
  __syncwarp(mask);  // expect: wrong_mask
  if (threadIdx.x == 0) values[31] = values[last];
}
PROGRAM(mask_one_lane_short) {
  Array<int> values(32);
  CHOSEN(twice)<<<1, 32>>>(values, 19);
  print_checksum(values, 32);
}
}  // namespace mask_one_lane_short

// The mask is shifted by the group's number, not by its first lane.
namespace mask_of_another_group {
template <bool kFaulty>
__global__ void any_large(int* values) {
  const int group = threadIdx.x % 32 / 8;
  const unsigned mask = 0xffu << (kFaulty ? group : 8 * group);
  values[threadIdx.x] = __any_sync(mask, values[threadIdx.x] > 6);  // expect: wrong_mask
}
PROGRAM(mask_of_another_group) {
  Array<int> values(64);
  CHOSEN(any_large)<<<1, 64>>>(values);
  print_checksum(values, 64);
}
}  // namespace mask_of_another_group

// Every lane is in its own mask, but names lanes that give another.
namespace masks_that_disagree {
template <bool kFaulty>
__global__ void vote(unsigned* values) {
  const unsigned lower_half = kFaulty ? kAllLanes : 0xffff;
  const unsigned mask = threadIdx.x < 16 ? lower_half : 0xffff0000;
  values[threadIdx.x] = __ballot_sync(mask, values[threadIdx.x] > 3);  // expect: wrong_mask
}
PROGRAM(masks_that_disagree) {
  Array<unsigned> values(32);
  CHOSEN(vote)<<<1, 32>>>(values);
  print_checksum(values, 32);
}
}  // namespace masks_that_disagree

namespace mask_of_the_other_branch {
template <bool kFaulty>
__global__ void group_small_keys(unsigned* keys) {
  const unsigned key = keys[threadIdx.x];
  const unsigned large = __ballot_sync(kAllLanes, key > 4);
  if (key <= 4) keys[threadIdx.x] = __match_any_sync(kFaulty ? large : ~large, key);  // expect: wrong_mask
}
PROGRAM(mask_of_the_other_branch) {
  Array<unsigned> keys(32);
  CHOSEN(group_small_keys)<<<1, 32>>>(keys);
  print_checksum(keys, 32);
}
}  // namespace mask_of_the_other_branch
