// Kernels that reach memory which is not theirs.
#include <cassert>

#include "harness.cuh"

constexpr int kCount = 1000;
constexpr size_t kBytes = kCount * sizeof(float);

namespace write_past_end {
template <bool kFaulty>
__global__ void ramp(float* values, int count) {
  const int i = global_index();
  if (kFaulty ? i > count : i >= count) return;
  values[i] = 0.5f * i;  // expect: out_of_bounds global write
}
PROGRAM(write_past_end) {
  Array<float> values(kCount);                                // expect: allocated
  CHOSEN(ramp)<<<blocks_for(kCount), 256>>>(values, kCount);  // expect: launch
  print_checksum(values, kCount);
}
}  // namespace write_past_end

namespace read_past_end {
__global__ void differences(const float* values, float* steps, int count) {
  const int i = global_index();
  if (i >= count) return;
  const float next = values[i + 1];  // expect: out_of_bounds global read
  steps[i] = next - values[i];
}
PROGRAM(read_past_end) {
  Array<float> values(kCount);  // expect: allocated
  Array<float> steps(kCount);
  differences<<<blocks_for(kCount), 256>>>(values, steps, faulty ? kCount : kCount - 1);
  print_checksum(steps, kCount);
}
}  // namespace read_past_end

namespace read_before_start {
template <bool kFaulty>
__global__ void smooth(const float* __restrict__ values, float* __restrict__ means, int count) {
  const int i = global_index();
  if (i >= count) return;
  const float left = values[kFaulty ? i - 1 : max(i - 1, 0)];  // expect: out_of_bounds global read
  means[i] = (left + values[i]) / 2;
}
PROGRAM(read_before_start) {
  Array<float> values(kCount);  // expect: allocated
  Array<float> means(kCount);
  CHOSEN(smooth)<<<blocks_for(kCount), 256>>>(values, means, kCount);
  print_checksum(means, kCount);
}
}  // namespace read_before_start

namespace write_before_start {
template <bool kFaulty>
__global__ void shift_left(const int* values, int* shifted, int count) {
  const int i = global_index();
  if (i >= count || (!kFaulty && i == 0)) return;
  shifted[i - 1] = values[i];  // expect: out_of_bounds global write
}
PROGRAM(write_before_start) {
  Array<int> values(kCount);
  Array<int> shifted(kCount);                                                // expect: allocated
  CHOSEN(shift_left)<<<blocks_for(kCount), 256>>>(values, shifted, kCount);  // expect: launch
  print_checksum(shifted, kCount);
}
}  // namespace write_before_start

namespace one_byte_past_end {
__global__ void terminated_copy(const char* text, char* copy, int length) {
  for (int i = threadIdx.x; i < length; i += blockDim.x) copy[i] = text[i];
  if (threadIdx.x == 0) copy[length] = 0;  // expect: out_of_bounds global write
}
PROGRAM(one_byte_past_end) {
  Array<char> text(13);
  Array<char> copy(faulty ? 13 : 14);          // expect: allocated
  terminated_copy<<<1, 32>>>(text, copy, 13);  // expect: launch
  print_checksum(copy, 13);
}
}  // namespace one_byte_past_end

namespace unguarded_last_block {
template <bool kFaulty>
__global__ void clear(double* values, int count) {
  const int i = global_index();
  if (kFaulty || i < count) values[i] = 0;  // expect: out_of_bounds global write
}
PROGRAM(unguarded_last_block) {
  Array<double> values(900);                             // expect: allocated
  CHOSEN(clear)<<<blocks_for(900), 256>>>(values, 900);  // expect: launch
  print_checksum(values, 900);
}
}  // namespace unguarded_last_block

namespace swapped_dimensions {
template <bool kFaulty>
__global__ void transpose(const float* matrix, float* transposed, int rows, int columns) {
  const int column = global_index();
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column >= columns) return;
  const float value = matrix[row * columns + column];
  transposed[column * (kFaulty ? columns : rows) + row] = value;  // expect: out_of_bounds global write
}
PROGRAM(swapped_dimensions) {
  Array<float> matrix(30 * 50);
  Array<float> transposed(30 * 50);                                             // expect: allocated
  CHOSEN(transpose)<<<dim3(4, 2), dim3(16, 16)>>>(matrix, transposed, 30, 50);  // expect: launch
  print_checksum(transposed, 30 * 50);
}
}  // namespace swapped_dimensions

// A size that fills whole pages leaves no slack behind the allocation.
namespace past_a_large_allocation {
template <bool kFaulty>
__global__ void count_up(int* values, int count) {
  for (int i = global_index(); i < count + kFaulty; i += gridDim.x * blockDim.x) {
    values[i] = i;  // expect: out_of_bounds global write
  }
}
PROGRAM(past_a_large_allocation) {
  Array<int> values(1 << 20, kUnwritten);          // expect: allocated
  CHOSEN(count_up)<<<64, 256>>>(values, 1 << 20);  // expect: launch
  print_checksum(values, 1 << 20);
}
}  // namespace past_a_large_allocation

namespace read_in_a_neighbour {
__global__ void gather(const float* table, const ptrdiff_t* indices, float* gathered) {
  const ptrdiff_t index = indices[threadIdx.x];
  gathered[threadIdx.x] = table[index];  // expect: out_of_bounds global read
}
PROGRAM(read_in_a_neighbour) {
  Array<float> table(kCount);  // expect: allocated
  Array<float> neighbour(kCount), gathered(32);
  Array<ptrdiff_t> indices(32);
  const ptrdiff_t index = faulty ? &neighbour[5] - &table[0] : 5;
  cudaMemcpy(indices + 9, &index, sizeof index, cudaMemcpyHostToDevice);
  gather<<<1, 32>>>(table, indices, gathered);
  print_checksum(gathered, 32);
}
}  // namespace read_in_a_neighbour

namespace write_in_a_neighbour {
__global__ void store_row(float* matrix, ptrdiff_t row_start, const float* row) {
  const float value = 2 * row[threadIdx.x];
  matrix[row_start + threadIdx.x] = value;  // expect: out_of_bounds global write
}
PROGRAM(write_in_a_neighbour) {
  Array<float> matrix(kCount);  // expect: allocated
  Array<float> neighbour(kCount), row(32);
  store_row<<<1, 32>>>(matrix, faulty ? &neighbour[64] - &matrix[0] : 64, row);
  print_checksum(matrix, kCount);
}
}  // namespace write_in_a_neighbour

namespace pointer_from_a_table {
__global__ void row_sums(float* const* rows, const int* lengths, float* sums) {
  const float* row = rows[threadIdx.x];
  const int length = lengths[threadIdx.x];
  float sum = 0;
  for (int i = 0; i < length; ++i) sum += row[i];  // expect: out_of_bounds global read
  sums[threadIdx.x] = sum;
}
PROGRAM(pointer_from_a_table) {
  Array<float> long_row(40), sums(2);
  Array<float> short_row(25);  // expect: allocated
  float* const rows[] = {long_row, short_row};
  const int lengths[] = {40, faulty ? 26 : 25};
  Array<int> device_lengths(2, kUnwritten);
  float** device_rows;
  cudaMalloc(&device_rows, sizeof rows);
  cudaMemcpy(device_rows, rows, sizeof rows, cudaMemcpyHostToDevice);
  cudaMemcpy(device_lengths, lengths, sizeof lengths, cudaMemcpyHostToDevice);
  row_sums<<<1, 2>>>(device_rows, device_lengths, sums);
  print_checksum(sums, 2);
  cudaFree(device_rows);
}
}  // namespace pointer_from_a_table

namespace pointer_in_a_struct {
struct Image {
  int width, height;
  unsigned char* pixels;
};
template <bool kFaulty>
__global__ void underline(Image image) {
  const int row = kFaulty ? image.height : image.height - 1;
  image.pixels[row * image.width + threadIdx.x] = 255;  // expect: out_of_bounds global write
}
PROGRAM(pointer_in_a_struct) {
  Array<unsigned char> pixels(48 * 20);            // expect: allocated
  CHOSEN(underline)<<<1, 48>>>({48, 20, pixels});  // expect: launch
  print_checksum(pixels, 48 * 20);
}
}  // namespace pointer_in_a_struct

namespace null_pointer {
__global__ void add_bias(float* values, const float* bias) {
  const float offset = bias[threadIdx.x];  // expect: out_of_bounds global read
  values[threadIdx.x] += offset;
}
PROGRAM(null_pointer) {
  Array<float> values(64), bias(64);
  add_bias<<<1, 64>>>(values, faulty ? nullptr : &bias[0]);  // expect: launch
  print_checksum(values, 64);
}
}  // namespace null_pointer

// The last load starts inside the allocation and ends outside.
namespace vector_across_the_end {
__global__ void sum_fours(const float4* values, float* sums, int fours) {
  const int i = global_index();
  if (i >= fours) return;
  const float4 four = values[i];  // expect: out_of_bounds global read
  sums[i] = four.x + four.y + four.z + four.w;
}
PROGRAM(vector_across_the_end) {
  Array<float> values(1002);  // expect: allocated
  Array<float> sums(251);
  sum_fours<<<1, 256>>>(reinterpret_cast<float4*>(&values[0]), sums, faulty ? 251 : 250);
  print_checksum(sums, 251);
}
}  // namespace vector_across_the_end

namespace atomic_past_end {
__global__ void histogram(const int* values, int* bins, int count) {
  const int i = global_index();
  if (i < count) atomicAdd(&bins[values[i]], 1);  // expect: out_of_bounds global atomic
}
PROGRAM(atomic_past_end) {
  Array<int> values(kCount);
  Array<int> bins(faulty ? 7 : 8, kZeros);                       // expect: allocated
  histogram<<<blocks_for(kCount), 256>>>(values, bins, kCount);  // expect: launch
  print_checksum(bins, 7);
}
}  // namespace atomic_past_end

namespace misaligned_vector {
__global__ void sum_fours(const float* values, float* sums) {
  const float4 four = reinterpret_cast<const float4*>(values)[threadIdx.x];  // expect: misaligned global read
  sums[threadIdx.x] = four.x + four.y + four.z + four.w;
}
PROGRAM(misaligned_vector) {
  Array<float> values(kCount), sums(64);
  sum_fours<<<1, 64>>>(values + (faulty ? 3 : 4), sums);  // expect: launch
  print_checksum(sums, 64);
}
}  // namespace misaligned_vector

namespace misaligned_field {
__global__ void write_length(char* packet, int header_bytes, int length) {
  *reinterpret_cast<int*>(packet + header_bytes) = length;  // expect: misaligned global write
}
PROGRAM(misaligned_field) {
  Array<char> packet(64);
  write_length<<<1, 1>>>(packet, faulty ? 6 : 8, 1500);
  print_checksum(packet, 64);
}
}  // namespace misaligned_field

namespace misaligned_shared {
__global__ void weigh(const int* keys, double* weights, int key_count) {
  extern __shared__ int staged_keys[];
  double* staged_weights = reinterpret_cast<double*>(staged_keys + key_count);
  if (threadIdx.x < key_count) staged_keys[threadIdx.x] = keys[threadIdx.x];
  if (threadIdx.x == 0) *staged_weights = 0.25;  // expect: misaligned shared write
  __syncthreads();
  weights[threadIdx.x] = staged_keys[threadIdx.x % key_count];
}
PROGRAM(misaligned_shared) {
  Array<int> keys(32);
  Array<double> weights(32);
  weigh<<<1, 32, 256>>>(keys, weights, faulty ? 15 : 16);
  print_checksum(weights, 32);
}
}  // namespace misaligned_shared

namespace shared_past_end {
template <bool kFaulty>
__global__ void reverse(int* values) {
  __shared__ int staged[128];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - threadIdx.x - !kFaulty];  // expect: out_of_bounds shared read
}
PROGRAM(shared_past_end) {
  Array<int> values(128);
  CHOSEN(reverse)<<<1, 128>>>(values);
  print_checksum(values, 128);
}
}  // namespace shared_past_end

namespace shared_before_start {
template <bool kFaulty>
__global__ void steps(int* values) {
  __shared__ int staged[64];
  const int t = threadIdx.x;
  staged[t] = values[t];
  __syncthreads();
  if (kFaulty || t > 0) values[t] -= staged[t - 1];  // expect: out_of_bounds shared read
}
PROGRAM(shared_before_start) {
  Array<int> values(64);
  CHOSEN(steps)<<<1, 64>>>(values);
  print_checksum(values, 64);
}
}  // namespace shared_before_start

namespace shared_neighbour {
__global__ void weigh(float* values, int shift) {
  __shared__ float weights[64], offsets[64];
  const int t = threadIdx.x;
  weights[t] = values[t];
  offsets[t] = t;
  __syncthreads();
  const float weight = weights[t / 2 + shift];  // expect: out_of_bounds shared read
  values[t] = weight + offsets[63 - t];
}
PROGRAM(shared_neighbour) {
  Array<float> values(64);
  weigh<<<1, 64>>>(values, faulty ? 48 : 32);
  print_checksum(values, 64);
}
}  // namespace shared_neighbour

namespace too_large_a_block {
__global__ void first_of_block(const float* values, float* firsts) {
  __shared__ float staged[128];
  staged[threadIdx.x] = values[global_index()];  // expect: out_of_bounds shared write
  __syncthreads();
  if (threadIdx.x == 0) firsts[blockIdx.x] = staged[0] + staged[127];
}
PROGRAM(too_large_a_block) {
  Array<float> values(kCount), firsts(2);
  first_of_block<<<2, faulty ? 160 : 128>>>(values, firsts);
  print_checksum(firsts, 2);
}
}  // namespace too_large_a_block

// The launch gives a number of elements where bytes are meant.
namespace dynamic_shared_too_small {
__global__ void first_pair(const float* values, float* sum) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = values[threadIdx.x];  // expect: out_of_bounds shared write
  __syncthreads();
  if (threadIdx.x == 0) *sum = staged[0] + staged[1];
}
PROGRAM(dynamic_shared_too_small) {
  Array<float> values(96), sum(1);
  first_pair<<<1, 96, faulty ? 96 : 96 * sizeof(float)>>>(values, sum);
  print_checksum(sum, 1);
}
}  // namespace dynamic_shared_too_small

namespace shared_atomic_past_end {
template <bool kFaulty>
__global__ void histogram(const int* values, int* totals) {
  __shared__ int bins[7];
  if (threadIdx.x < 7) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[values[threadIdx.x] - !kFaulty], 1);  // expect: out_of_bounds shared atomic
  __syncthreads();
  if (threadIdx.x < 7) totals[threadIdx.x] = bins[threadIdx.x];
}
PROGRAM(shared_atomic_past_end) {
  Array<int> values(256), totals(7);
  CHOSEN(histogram)<<<1, 256>>>(values, totals);
  print_checksum(totals, 7);
}
}  // namespace shared_atomic_past_end

namespace local_write_past_end {
__global__ void last_seen(const int* values, int* positions, int count, int shift) {
  int seen[8] = {};
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    seen[values[i] + shift] = i;  // expect: out_of_bounds local write
  }
  positions[threadIdx.x] = seen[threadIdx.x % 8];
}
PROGRAM(local_write_past_end) {
  Array<int> values(kCount), positions(32);
  last_seen<<<1, 32>>>(values, positions, kCount, faulty ? 1 : 0);
  print_checksum(positions, 32);
}
}  // namespace local_write_past_end

namespace local_read_before_start {
__global__ void powers_of(float* values, const int* exponents, int lowest) {
  float powers[8] = {1};
  for (int i = 1; i < 8; ++i) powers[i] = powers[i - 1] * values[threadIdx.x];
  values[threadIdx.x] = powers[exponents[threadIdx.x] - lowest];  // expect: out_of_bounds local read
}
PROGRAM(local_read_before_start) {
  Array<float> values(32);
  Array<int> exponents(32);
  powers_of<<<1, 32>>>(values, exponents, faulty ? 2 : 1);
  print_checksum(values, 32);
}
}  // namespace local_read_before_start

namespace device_array_past_end {
__device__ int visits[100];
__device__ int last_visitor[100];
__global__ void visit(int* previous, int count) {
  if (threadIdx.x >= count) return;
  visits[threadIdx.x] = 1;  // expect: out_of_bounds global write
  previous[threadIdx.x] = last_visitor[threadIdx.x % 100];
}
PROGRAM(device_array_past_end) {
  Array<int> previous(128);
  visit<<<1, 128>>>(previous, faulty ? 101 : 100);
  print_checksum(previous, 128);
}
}  // namespace device_array_past_end

namespace constant_array_past_end {
__constant__ float coefficients[4] = {1, 2, 3, 4};
__global__ void polynomial(float* values, int terms) {
  const float x = values[threadIdx.x];
  float sum = 0;
  for (int i = 0; i < terms; ++i) sum = sum * x + coefficients[i];  // expect: out_of_bounds const read
  values[threadIdx.x] = sum;
}
PROGRAM(constant_array_past_end) {
  Array<float> values(32);
  polynomial<<<1, 32>>>(values, faulty ? 5 : 4);
  print_checksum(values, 32);
}
}  // namespace constant_array_past_end

// The function gets pointers to two spaces, so its accesses are generic.
namespace generic_global {
__device__ __noinline__ void put(float* values, int i, float value) {
  values[i] = value;  // expect: out_of_bounds global write
}
__global__ void relay(float* values, int shift) {
  __shared__ float staged[50];
  put(staged, threadIdx.x, threadIdx.x);
  __syncthreads();
  put(values, threadIdx.x + shift, staged[49 - threadIdx.x]);
}
PROGRAM(generic_global) {
  Array<float> values(50);                   // expect: allocated
  relay<<<1, 50>>>(values, faulty ? 1 : 0);  // expect: launch
  print_checksum(values, 50);
}
}  // namespace generic_global

namespace generic_shared {
__device__ __noinline__ float get(const float* values, int i) {
  return values[i];  // expect: out_of_bounds shared read
}
__global__ void relay(float* values, int shift) {
  __shared__ float staged[64];
  staged[threadIdx.x] = get(values, threadIdx.x);
  __syncthreads();
  values[threadIdx.x] = get(staged, 63 - threadIdx.x + shift);
}
PROGRAM(generic_shared) {
  Array<float> values(64);
  relay<<<1, 64>>>(values, faulty ? 1 : 0);
  print_checksum(values, 64);
}
}  // namespace generic_shared

namespace managed_past_end {
__global__ void ramp(float* values, int last) {
  if (global_index() <= last) values[global_index()] = threadIdx.x;  // expect: out_of_bounds global write
}
PROGRAM(managed_past_end) {
  float* values;
  cudaMallocManaged(&values, kBytes);                                       // expect: allocated
  ramp<<<blocks_for(kCount), 256>>>(values, faulty ? kCount : kCount - 1);  // expect: launch
  print_checksum(values, kBytes);
  cudaFree(values);
}
}  // namespace managed_past_end

namespace pinned_past_end {
__global__ void ramp(float* values, int last) {
  if (global_index() <= last) values[global_index()] = threadIdx.x;  // expect: out_of_bounds global write
}
PROGRAM(pinned_past_end) {
  float* values;
  cudaMallocHost(&values, kBytes);                                          // expect: allocated
  ramp<<<blocks_for(kCount), 256>>>(values, faulty ? kCount : kCount - 1);  // expect: launch
  print_checksum(values, kBytes);
  cudaFreeHost(values);
}
}  // namespace pinned_past_end

namespace pooled_past_end {
__global__ void ramp(float* values, int last) {
  if (global_index() <= last) values[global_index()] = threadIdx.x;  // expect: out_of_bounds global write
}
PROGRAM(pooled_past_end) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  float* values;
  cudaMallocAsync(&values, kBytes, stream);                                            // expect: allocated
  ramp<<<blocks_for(kCount), 256, 0, stream>>>(values, faulty ? kCount : kCount - 1);  // expect: launch
  print_checksum(values, kBytes);
  cudaFreeAsync(values, stream);
  cudaStreamSynchronize(stream);
}
}  // namespace pooled_past_end

namespace past_end_in_a_graph {
__global__ void twice(float* values, int count) {
  if (global_index() < count) values[global_index()] *= 2;
}
__global__ void mark_end(float* values, int end) {
  values[end] = -1;  // expect: out_of_bounds global write
}
PROGRAM(past_end_in_a_graph) {
  Array<float> values(kCount);  // expect: allocated
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  twice<<<blocks_for(kCount), 256, 0, stream>>>(values, kCount);
  mark_end<<<1, 1, 0, stream>>>(values, faulty ? kCount : kCount - 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  for (int round = 0; round < 3; ++round) cudaGraphLaunch(runnable, stream);
  print_checksum(values, kCount);
}
}  // namespace past_end_in_a_graph

// Only the 38th of 50 launches is wrong.
namespace one_launch_of_many {
__global__ void log_step(int* log, int slot, int step) {
  log[slot] = step;  // expect: out_of_bounds global write
}
PROGRAM(one_launch_of_many) {
  Array<int> log(37);  // expect: allocated
  for (int step = 0; step < 50; ++step) {
    log_step<<<1, 1>>>(log, step % (faulty ? 38 : 37), step);  // expect: launch
  }
  print_checksum(log, 37);
}
}  // namespace one_launch_of_many

namespace read_after_free {
__global__ void add(float* sums, const float* terms) {
  const float term = terms[threadIdx.x];  // expect: use_after_free global read
  sums[threadIdx.x] += term;
}
PROGRAM(read_after_free) {
  Array<float> sums(256);
  float* terms;
  cudaMalloc(&terms, kBytes);  // expect: allocated
  fill_on_device(terms, kCount);
  if (faulty) cudaFree(terms);  // expect: freed
  add<<<1, 256>>>(sums, terms);
  print_checksum(sums, 256);
  if (!faulty) cudaFree(terms);
}
}  // namespace read_after_free

// Unchecked, the new allocation takes the old one's place.
namespace write_after_reallocation {
__global__ void ramp(float* values) {
  values[threadIdx.x] = threadIdx.x;  // expect: use_after_free global write
}
PROGRAM(write_after_reallocation) {
  float* old_values;
  cudaMalloc(&old_values, kBytes);  // expect: allocated
  cudaFree(old_values);             // expect: freed
  Array<float> values(kCount);
  ramp<<<1, 256>>>(faulty ? old_values : values);  // expect: launch
  print_checksum(values, kCount);
}
}  // namespace write_after_reallocation

namespace use_after_free_async {
__global__ void ramp(float* values) {
  values[threadIdx.x] = threadIdx.x;  // expect: use_after_free global write
}
PROGRAM(use_after_free_async) {
  Array<float> kept(256);
  float* scratch;
  cudaMallocAsync(&scratch, kBytes, nullptr);   // expect: allocated
  if (faulty) cudaFreeAsync(scratch, nullptr);  // expect: freed
  ramp<<<1, 256>>>(scratch);
  if (!faulty) cudaFreeAsync(scratch, nullptr);
  print_checksum(kept, 256);
}
}  // namespace use_after_free_async

namespace freed_between_replays {
__global__ void add(float* sums, const float* terms) {
  const float term = terms[threadIdx.x];  // expect: use_after_free global read
  sums[threadIdx.x] += term;
}
PROGRAM(freed_between_replays) {
  Array<float> sums(256);
  float* terms;
  cudaMalloc(&terms, kBytes);  // expect: allocated
  fill_on_device(terms, kCount);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, 256, 0, stream>>>(sums, terms);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  if (faulty) cudaFree(terms);  // expect: freed
  cudaGraphLaunch(runnable, stream);
  print_checksum(sums, 256);
  if (!faulty) cudaFree(terms);
}
}  // namespace freed_between_replays

namespace failed_assertion {
__global__ void invert(float* values) {
  assert(values[threadIdx.x] != 0);
  values[threadIdx.x] = 1 / values[threadIdx.x];
}
PROGRAM(failed_assertion) {
  Array<float> values(1, faulty ? kZeros : kFilled);
  invert<<<1, 1>>>(values);  // expect: gpu_fault
  print_checksum(values, 1);
}
}  // namespace failed_assertion
