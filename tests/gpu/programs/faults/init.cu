// Kernels that read memory which nothing has written.
#include "harness.cuh"

constexpr int kCount = 1000;
constexpr size_t kBytes = kCount * sizeof(float);

namespace input_never_copied {
__global__ void square(const float* values, float* squares, int count) {
  const int i = global_index();
  if (i >= count) return;
  const float value = values[i];  // expect: uninitialised global read
  squares[i] = value * value;
}
PROGRAM(input_never_copied) {
  Array<float> values(kCount, kUnwritten);  // expect: allocated
  Array<float> squares(kCount, kUnwritten);
  if (!faulty) fill_on_device<float>(values, kCount);
  square<<<blocks_for(kCount), 256>>>(values, squares, kCount);
  print_checksum(squares, kCount);
}
}  // namespace input_never_copied

namespace copy_one_short {
__global__ void negate(const float* values, float* negated, int count) {
  const int i = global_index();
  if (i < count) negated[i] = -values[i];  // expect: uninitialised global read
}
PROGRAM(copy_one_short) {
  HostArray<float> input(kCount);
  Array<float> values(kCount, kUnwritten);  // expect: allocated
  Array<float> negated(kCount, kUnwritten);
  cudaMemcpy(values, input, (kCount - faulty) * sizeof(float), cudaMemcpyHostToDevice);
  negate<<<blocks_for(kCount), 256>>>(values, negated, kCount);
  print_checksum(negated, kCount);
}
}  // namespace copy_one_short

namespace fill_counts_elements {
__global__ void accumulate(float* sums, const float* terms, int count) {
  const int i = global_index();
  if (i < count) sums[i] += terms[i];  // expect: uninitialised global read
}
PROGRAM(fill_counts_elements) {
  Array<float> sums(kCount, kUnwritten);  // expect: allocated
  Array<float> terms(kCount);
  cudaMemset(sums, 0, faulty ? kCount : kBytes);
  accumulate<<<blocks_for(kCount), 256>>>(sums, terms, kCount);
  print_checksum(sums, kCount);
}
}  // namespace fill_counts_elements

namespace counter_never_cleared {
__global__ void count_large(const int* values, int* total) {
  if (values[threadIdx.x] > 3) atomicAdd(total, 1);  // expect: uninitialised global atomic
}
PROGRAM(counter_never_cleared) {
  Array<int> values(256);
  Array<int> total(1, faulty ? kUnwritten : kZeros);  // expect: allocated
  count_large<<<1, 256>>>(values, total);
  print_checksum(total, 1);
}
}  // namespace counter_never_cleared

namespace grid_rounded_down {
__global__ void ramp(float* values, int count) {
  if (global_index() < count) values[global_index()] = global_index();
}
__global__ void reverse(const float* values, float* reversed, int count) {
  const int i = global_index();
  if (i < count) reversed[i] = values[count - 1 - i];  // expect: uninitialised global read
}
PROGRAM(grid_rounded_down) {
  Array<float> values(kCount, kUnwritten);  // expect: allocated
  Array<float> reversed(kCount, kUnwritten);
  ramp<<<faulty ? kCount / 256 : blocks_for(kCount), 256>>>(values, kCount);
  reverse<<<blocks_for(kCount), 256>>>(values, reversed, kCount);
  print_checksum(reversed, kCount);
}
}  // namespace grid_rounded_down

// Three bytes of each word are written.
namespace unwritten_alpha_bytes {
__global__ void paint(unsigned char* pixels, int channels) {
  for (int channel = 0; channel < channels; ++channel) pixels[4 * threadIdx.x + channel] = 50 * channel;
}
__global__ void extract(const unsigned char* pixels, unsigned char* plane, int channel) {
  plane[threadIdx.x] = pixels[4 * threadIdx.x + channel];  // expect: uninitialised global read
}
PROGRAM(unwritten_alpha_bytes) {
  Array<unsigned char> pixels(4 * 64, kUnwritten);  // expect: allocated
  Array<unsigned char> plane(64, kUnwritten);
  paint<<<1, 64>>>(pixels, faulty ? 3 : 4);
  extract<<<1, 64>>>(pixels, plane, 3);
  print_checksum(plane, 64);
}
}  // namespace unwritten_alpha_bytes

namespace padding_between_rows {
__global__ void flatten(const float* matrix, float* flat, int stride) {
  flat[global_index()] = matrix[blockIdx.x * stride + threadIdx.x];  // expect: uninitialised global read
}
PROGRAM(padding_between_rows) {
  constexpr size_t kRowBytes = 50 * sizeof(float);
  HostArray<float> input(50 * 8);
  Array<float> matrix(64 * 8, kUnwritten);  // expect: allocated
  Array<float> flat(50 * 8, kUnwritten);
  cudaMemcpy2D(matrix, 64 * sizeof(float), input, kRowBytes, kRowBytes, 8, cudaMemcpyHostToDevice);
  flatten<<<8, 50>>>(matrix, flat, faulty ? 50 : 64);
  print_checksum(flat, 50 * 8);
}
}  // namespace padding_between_rows

// Unchecked, the pool hands back the same memory with the old values in it.
namespace contents_of_freed_memory {
__global__ void negate(const float* values, float* negated) {
  negated[threadIdx.x] = -values[threadIdx.x];  // expect: uninitialised global read
}
PROGRAM(contents_of_freed_memory) {
  Array<float> negated(256, kUnwritten);
  float* scratch;
  cudaMallocAsync(&scratch, kBytes, nullptr);
  cudaMemsetAsync(scratch, 0, kBytes);
  cudaFreeAsync(scratch, nullptr);
  cudaMallocAsync(&scratch, kBytes, nullptr);  // expect: allocated
  if (!faulty) cudaMemsetAsync(scratch, 0, kBytes);
  negate<<<1, 256>>>(scratch, negated);
  cudaFreeAsync(scratch, nullptr);
  print_checksum(negated, 256);
}
}  // namespace contents_of_freed_memory

namespace shared_tail_unwritten {
template <bool kFaulty>
__global__ void block_sum(const float* values, float* sums, int count) {
  __shared__ float staged[256];
  if (!kFaulty) staged[threadIdx.x] = 0;
  if (global_index() < count) staged[threadIdx.x] = values[global_index()];
  __syncthreads();
  if (threadIdx.x != 0) return;
  float sum = 0;
  for (int i = 0; i < blockDim.x; ++i) sum += staged[i];  // expect: uninitialised shared read
  sums[blockIdx.x] = sum;
}
PROGRAM(shared_tail_unwritten) {
  Array<float> values(kCount), sums(4);
  CHOSEN(block_sum)<<<4, 256>>>(values, sums, kCount);
  print_checksum(sums, 4);
}
}  // namespace shared_tail_unwritten

namespace halo_unwritten {
template <bool kFaulty>
__global__ void blur(float* values) {
  __shared__ float tile[130];
  const int t = threadIdx.x + 1;
  tile[t] = values[threadIdx.x];
  if (t == 1) tile[0] = 0;
  if (t == 1 && !kFaulty) tile[129] = 0;
  __syncthreads();
  const float right = tile[t + 1];  // expect: uninitialised shared read
  values[threadIdx.x] = tile[t - 1] + tile[t] + right;
}
PROGRAM(halo_unwritten) {
  Array<float> values(128);
  CHOSEN(blur)<<<1, 128>>>(values);
  print_checksum(values, 128);
}
}  // namespace halo_unwritten

namespace shared_bins_not_cleared {
__global__ void histogram(const int* values, int* totals, int cleared) {
  __shared__ int bins[8];
  if (threadIdx.x < cleared) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[values[threadIdx.x]], 1);  // expect: uninitialised shared atomic
  __syncthreads();
  if (threadIdx.x < 7) totals[threadIdx.x] = bins[threadIdx.x];
}
PROGRAM(shared_bins_not_cleared) {
  Array<int> values(256), totals(7);
  histogram<<<1, 256>>>(values, totals, faulty ? 7 : 8);
  print_checksum(totals, 7);
}
}  // namespace shared_bins_not_cleared

// So many blocks that the last ones find what earlier ones left.
namespace shared_left_by_another_block {
__global__ void add_table(float* values, int loading_blocks) {
  extern __shared__ float table[];
  if (blockIdx.x < loading_blocks) table[threadIdx.x] = threadIdx.x;
  __syncthreads();
  values[global_index()] += table[31 - threadIdx.x];  // expect: uninitialised shared read
}
PROGRAM(shared_left_by_another_block) {
  Array<float> values(32 * 10000);
  add_table<<<10000, 32, 32 * sizeof(float)>>>(values, faulty ? 9999 : 10000);
  print_checksum(values, 32 * 10000);
}
}  // namespace shared_left_by_another_block

namespace shared_flag_bytes {
template <bool kFaulty>
__global__ void mark_large(const int* values, unsigned char* marks) {
  __shared__ unsigned char large[64];
  if (!kFaulty) large[threadIdx.x] = 0;
  if (values[threadIdx.x] > 1) large[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  marks[threadIdx.x] = large[63 - threadIdx.x];  // expect: uninitialised shared read
}
PROGRAM(shared_flag_bytes) {
  Array<int> values(64);
  Array<unsigned char> marks(64);
  CHOSEN(mark_large)<<<1, 64>>>(values, marks);
  print_checksum(marks, 64);
}
}  // namespace shared_flag_bytes
