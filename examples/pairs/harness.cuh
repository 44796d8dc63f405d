// What the pairs share: arrays, streams and the timed loop.
#pragma once

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

#include "pair.h"

#define CHECK(call)                                                   \
  do {                                                                \
    if (cudaError_t e = (call); e != cudaSuccess) {                   \
      std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(e)); \
      std::exit(1);                                                   \
    }                                                                 \
  } while (0)

template <class T>
using Array = std::unique_ptr<T[], cudaError_t (*)(void*)>;
using Stream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;
using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

constexpr size_t kPeriod = 4093;

// Eighths from 0 to 7/8, so that sums of them are exact in any order.
inline float pattern(size_t index) { return static_cast<float>(index % kPeriod % 8) / 8; }

template <class T = float>
Array<T> device_array(size_t count) {
  T* data;
  CHECK(cudaMalloc(&data, count * sizeof(T)));
  std::vector<T> first(std::min(count, kPeriod));
  for (size_t i = 0; i < first.size(); ++i) first[i] = pattern(i);
  CHECK(cudaMemcpy(data, first.data(), first.size() * sizeof(T), cudaMemcpyHostToDevice));
  for (size_t filled = first.size(); filled < count; filled *= 2)
    CHECK(cudaMemcpy(data + filled, data, std::min(filled, count - filled) * sizeof(T), cudaMemcpyDeviceToDevice));
  CHECK(cudaDeviceSynchronize());
  return {data, cudaFree};
}

inline Array<float> pinned_array(size_t count) {
  float* data;
  CHECK(cudaMallocHost(&data, count * sizeof(float)));
  for (size_t i = 0; i < count; ++i) data[i] = pattern(i);
  return {data, cudaFreeHost};
}

inline Stream new_stream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  return {stream, cudaStreamDestroy};
}

inline Event new_event() {
  cudaEvent_t event;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return {event, cudaEventDestroy};
}

inline int sm_count() {
  int count;
  CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

// Of the first values, in any kind of memory, weighted so that their order counts.
inline double checksum(const float* data, size_t count = 4096) {
  std::vector<float> values(count);
  CHECK(cudaMemcpy(values.data(), data, count * sizeof(float), cudaMemcpyDefault));
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += values[i] * static_cast<double>(1 + i % 7);
  return sum;
}

// Runs step 0 to warm up, and returns the seconds of steps 1 to `steps`.
template <class Step>
double timed_loop(int steps, Step step) {
  step(0);
  CHECK(cudaDeviceSynchronize());
  nvtxRangePushA("loop");
  const auto start = std::chrono::steady_clock::now();
  for (int number = 1; number <= steps; ++number) step(number);
  CHECK(cudaDeviceSynchronize());
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  nvtxRangePop();
  CHECK(cudaGetLastError());
  return taken.count();
}

// Arithmetic that keeps an SM busy: four independent chains, with constants of the type `Real`.
template <class Real = float>
__device__ float relax(float value, int rounds) {
  float chains[4] = {value, value + 1, value + 2, value + 3};
#pragma unroll 16
  for (int round = 0; round < rounds; ++round)
    for (float& x : chains) x = x * Real(0.99999) + Real(0.00001);
  return (chains[0] + chains[1] + chains[2] + chains[3] - 6) / 4;
}
