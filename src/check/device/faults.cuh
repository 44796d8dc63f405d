// Writing faults to the log, from the GPU.
#pragma once

#include "check/device/abi.h"

namespace warpglass::check {

using Word = unsigned long long;

template <class T>
__device__ inline T* at(uint64_t address) {
  return reinterpret_cast<T*>(address);
}

// A load that sees what other SMs have written.
template <class T>
__device__ inline T fresh(const T& value) {
  return *const_cast<const volatile T*>(&value);
}

__device__ inline uint64_t mixed(uint64_t value) {
  value *= 0x9E3779B97F4A7C15;
  return value ^ (value >> 29);
}

// Null if this fault has been seen before, and is only counted, or if the log is full.
__device__ inline Fault* new_fault(Context& context, Kind kind, uint64_t place) {
  const Word key = mixed(place * 32 + static_cast<uint64_t>(kind)) | 1;
  Log& log = *at<Log>(context.log);
#pragma unroll 1
  for (uint32_t probe = 0; probe < 64; ++probe) {
    const uint32_t index = (static_cast<uint32_t>(key >> 32) + probe) % kFaultKeys;
    Word held = fresh(context.fault_keys[index]);
    if (held == 0) held = atomicCAS(reinterpret_cast<Word*>(&context.fault_keys[index]), 0, key);
    if (held != 0 && held != key) continue;
    atomicAdd(reinterpret_cast<Word*>(&context.fault_counts[index]), 1);
    if (held == key) return nullptr;
    const uint32_t number = atomicAdd(&context.faults, 1);
    if (number >= kMaxFaults) break;
    context.key_of_fault[number] = index;
    log.faults[number].kind = kind;
    log.faults[number].slot = log.faults[number].other_thread = kNoSlot;
    return &log.faults[number];
  }
  log.lost_faults = 1;
  return nullptr;
}

__device__ inline void publish(Fault& fault) {
  __threadfence_system();
  *const_cast<volatile uint32_t*>(&fault.is_written) = 1;
  __threadfence_system();  // the next instruction may end the context
}

}  // namespace warpglass::check
