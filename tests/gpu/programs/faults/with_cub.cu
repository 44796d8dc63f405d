// CUB's reduce, scan and sort, on enough values for their algorithms of many blocks.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "harness.cuh"

namespace {

constexpr int kCount = 300'007;

__global__ void scramble(unsigned* keys, int count) {
  if (global_index() < count) keys[global_index()] = global_index() * 2654435761u;
}

// The first call only asks how much scratch memory the second needs.
template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  size_t bytes = 0;
  algorithm(nullptr, bytes);
  Array<char> scratch(bytes, kUnwritten);
  algorithm(&scratch[0], bytes);
}

}  // namespace

int main() {
  Array<unsigned> keys(kCount, kUnwritten), total(1, kUnwritten), sums(kCount, kUnwritten), sorted(kCount, kUnwritten);
  unsigned* const input = keys;
  scramble<<<blocks_for(kCount), 256>>>(keys, kCount);
  with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceReduce::Sum(scratch, bytes, input, &total[0], kCount); });
  print_checksum(total, 1);
  with_scratch(
      [&](void* scratch, size_t& bytes) { cub::DeviceScan::ExclusiveSum(scratch, bytes, input, &sums[0], kCount); });
  print_checksum(sums, kCount);
  with_scratch(
      [&](void* scratch, size_t& bytes) { cub::DeviceRadixSort::SortKeys(scratch, bytes, input, &sorted[0], kCount); });
  print_checksum(sorted, kCount);
}
