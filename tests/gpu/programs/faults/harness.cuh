// Arrays and checksums. No standard containers, which would double the time to compile.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "programs.h"

// The version of a kernel that the command line asks for.
#define CHOSEN(kernel) (faulty ? kernel<true> : kernel<false>)

constexpr unsigned kAllLanes = 0xffffffff;

// Whole numbers from 1 to 7, so that sums of them are exact in any order.
template <class T>
void fill_on_host(T* values, size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<T>(1 + i % 7);
}

template <class T>
class HostArray {
 public:
  explicit HostArray(size_t count) : data_(new T[count]) { fill_on_host(data_, count); }
  HostArray(const HostArray&) = delete;
  ~HostArray() { delete[] data_; }
  operator T*() const { return data_; }

 private:
  T* data_;
};

template <class T>
void fill_on_device(T* values, size_t count) {
  cudaMemcpy(values, HostArray<T>(count), count * sizeof(T), cudaMemcpyHostToDevice);
}

enum Contents { kFilled, kZeros, kUnwritten };

template <class T>
class Array {
 public:
  explicit Array(size_t count, Contents contents = kFilled) {
    cudaMalloc(&data_, count * sizeof(T));
    if (contents == kFilled) fill_on_device(data_, count);
    if (contents == kZeros) cudaMemset(data_, 0, count * sizeof(T));
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(data_); }
  operator T*() const { return data_; }

 private:
  T* data_ = nullptr;
};

// Of values in any kind of memory, once the GPU is done. A failed run gives "check=-1".
inline void print_checksum(const void* data, size_t bytes) {
  HostArray<unsigned char> copy(bytes);
  cudaDeviceSynchronize();
  const bool copied = cudaMemcpy(copy, data, bytes, cudaMemcpyDefault) == cudaSuccess;
  uint32_t sum = 0;
  for (size_t i = 0; i < bytes; ++i) sum = sum * 31 + copy[i];
  std::printf("check=%lld\n", copied ? static_cast<long long>(sum) : -1);
}

template <class T>
void print_checksum(const Array<T>& values, size_t count) {
  print_checksum(static_cast<const void*>(values), count * sizeof(T));
}

constexpr int blocks_for(int count, int threads = 256) { return (count + threads - 1) / threads; }

__device__ inline int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
