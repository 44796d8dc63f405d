// Host code that misuses CUDA's memory, or ignores its errors.
#include "harness.cuh"

namespace {

constexpr int kCount = 1000;
constexpr size_t kBytes = kCount * sizeof(float);

__global__ void twice(float* values, int count) {
  if (global_index() < count) values[global_index()] *= 2;
}

}  // namespace

namespace double_free {
PROGRAM(double_free) {
  float* values;
  cudaMalloc(&values, kBytes);  // expect: allocated
  fill_on_device(values, kCount);
  twice<<<blocks_for(kCount), 256>>>(values, kCount);
  print_checksum(values, kBytes);
  cudaFree(values);  // expect: freed
  if (!faulty) values = nullptr;
  cudaFree(values);  // expect: double_free
}
}  // namespace double_free

namespace pinned_double_free {
PROGRAM(pinned_double_free) {
  float* values;
  cudaMallocHost(&values, kBytes);  // expect: allocated
  fill_on_host(values, kCount);
  twice<<<blocks_for(kCount), 256>>>(values, kCount);
  print_checksum(values, kBytes);
  cudaFreeHost(values);              // expect: freed
  if (faulty) cudaFreeHost(values);  // expect: double_free
}
}  // namespace pinned_double_free

namespace free_of_the_middle {
PROGRAM(free_of_the_middle) {
  float* values;
  cudaMalloc(&values, kBytes);  // expect: allocated
  fill_on_device(values, kCount);
  float* second_half = values + kCount / 2;
  twice<<<blocks_for(kCount / 2), 256>>>(second_half, kCount / 2);
  print_checksum(values, kBytes);
  cudaFree(faulty ? second_half : values);  // expect: invalid_free
}
}  // namespace free_of_the_middle

namespace free_of_host_memory {
PROGRAM(free_of_host_memory) {
  Array<float> values(kCount);
  float* copy = static_cast<float*>(std::malloc(kBytes));
  twice<<<blocks_for(kCount), 256>>>(values, kCount);
  cudaMemcpy(copy, values, kBytes, cudaMemcpyDeviceToHost);
  print_checksum(copy, kBytes);
  if (faulty) cudaFree(copy);  // expect: invalid_free
  std::free(copy);
}
}  // namespace free_of_host_memory

namespace copy_in_too_long {
PROGRAM(copy_in_too_long) {
  HostArray<float> input(kCount + 1);
  Array<float> values(kCount);  // expect: allocated
  const size_t bytes = (kCount + faulty) * sizeof(float);
  cudaMemcpy(values, input, bytes, cudaMemcpyHostToDevice);  // expect: bad_copy
  twice<<<blocks_for(kCount), 256>>>(values, kCount);
  print_checksum(values, kCount);
}
}  // namespace copy_in_too_long

namespace copy_out_from_an_offset {
PROGRAM(copy_out_from_an_offset) {
  HostArray<float> output(kCount);
  Array<float> values(kCount);  // expect: allocated
  twice<<<blocks_for(kCount), 256>>>(values, kCount);
  const size_t bytes = faulty ? kBytes : kBytes - 10 * sizeof(float);
  cudaMemcpyAsync(output, values + 10, bytes, cudaMemcpyDeviceToHost);  // expect: bad_copy
  print_checksum(output, kBytes);
}
}  // namespace copy_out_from_an_offset

namespace copy_of_a_row_too_many {
PROGRAM(copy_of_a_row_too_many) {
  Array<char> image(128 * 21);
  Array<char> crop(64 * 20);  // expect: allocated
  const int rows = faulty ? 21 : 20;
  cudaMemcpy2D(crop, 64, image, 128, 64, rows, cudaMemcpyDeviceToDevice);  // expect: bad_copy
  print_checksum(crop, 64 * 20);
}
}  // namespace copy_of_a_row_too_many

namespace fill_of_the_wrong_type {
PROGRAM(fill_of_the_wrong_type) {
  Array<float> values(kCount);                                                // expect: allocated
  cudaMemset(values, 0, kCount * (faulty ? sizeof(double) : sizeof(float)));  // expect: bad_copy
  print_checksum(values, kCount);
}
}  // namespace fill_of_the_wrong_type

namespace copy_from_freed_memory {
PROGRAM(copy_from_freed_memory) {
  HostArray<float> output(kCount);
  float* values;
  cudaMalloc(&values, kBytes);  // expect: allocated
  fill_on_device(values, kCount);
  twice<<<blocks_for(kCount), 256>>>(values, kCount);
  if (faulty) cudaFree(values);                                // expect: freed
  cudaMemcpy(output, values, kBytes, cudaMemcpyDeviceToHost);  // expect: use_after_free|bad_copy
  print_checksum(output, kBytes);
  if (!faulty) cudaFree(values);
}
}  // namespace copy_from_freed_memory

namespace host_writes_past_pinned {
PROGRAM(host_writes_past_pinned) {
  float* values;
  cudaMallocHost(&values, kBytes);  // expect: overwritten_guard
  fill_on_host(values, faulty ? kCount + 1 : kCount);
  print_checksum(values, kBytes);
  cudaFreeHost(values);
}
}  // namespace host_writes_past_pinned

namespace too_many_threads {
PROGRAM(too_many_threads) {
  Array<float> values(2048);
  const int threads = faulty ? 2048 : 1024;
  twice<<<2048 / threads, threads>>>(values, 2048);  // expect: failed_call
  print_checksum(values, 2048);
}
}  // namespace too_many_threads

namespace too_much_shared_memory {
PROGRAM(too_much_shared_memory) {
  Array<float> values(256);
  if (!faulty) cudaFuncSetAttribute(twice, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);
  twice<<<1, 256, 60000>>>(values, 256);  // expect: failed_call
  print_checksum(values, 256);
}
}  // namespace too_much_shared_memory

namespace leak_in_a_loop {
PROGRAM(leak_in_a_loop) {
  Array<float> values(kCount);
  for (int step = 0; step < 5; ++step) {
    float* saved;
    cudaMalloc(&saved, kBytes);  // expect: leak
    cudaMemcpy(saved, values, kBytes, cudaMemcpyDeviceToDevice);
    twice<<<blocks_for(kCount), 256>>>(values, kCount);
    if (!faulty) cudaFree(saved);
  }
  print_checksum(values, kCount);
}
}  // namespace leak_in_a_loop

namespace managed_leak {
PROGRAM(managed_leak) {
  float* values;
  cudaMallocManaged(&values, kBytes);  // expect: leak
  fill_on_host(values, kCount);
  twice<<<blocks_for(kCount), 256>>>(values, kCount);
  print_checksum(values, kBytes);
  if (!faulty) cudaFree(values);
}
}  // namespace managed_leak
