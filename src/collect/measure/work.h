#pragma once

#include <vector>

#include "collect/measure/api.h"
#include "spool/events.h"

namespace warpglass::collect::measure {

// One launch of a kernel, or of a graph that is measured as a whole, however the program asked for it.
struct Work {
  CUcontext context = nullptr;
  uint32_t context_id = 0;
  uint32_t correlation = 0;
  CUlaunchConfig config{};  // for a graph, only the stream

  const char* symbol = "";
  CUfunction function = nullptr;  // or a CUkernel
  void** parameters = nullptr;
  void** extra = nullptr;
  bool cooperative = false;

  CUgraphExec graph = nullptr;
  uint32_t graph_id = 0;

  bool in_default_stream() const { return config.hStream == nullptr || config.hStream == CU_STREAM_LEGACY; }
  // Of its launch class, in one context.
  uint64_t key() const;

  // Has the driver load the kernel, which it would otherwise do during the launch, and gives its handle.
  CUfunction load(const Api& api) const;
  // Throws Refusal.
  void launch(const Api& api) const;
  // The record that CUPTI would have made of it, had it been traced.
  spool::GpuWork as_traced(const Api& api, uint32_t device, int64_t start, int64_t end) const;
  spool::Kernel as_traced_kernel(const Api& api, const spool::GpuWork& work) const;
};

// From the callback of a call that launches a kernel.
Work launch_of(const CUpti_CallbackData& call, bool extended, bool cooperative, bool per_thread_stream);

// In a call for per-thread streams, the null stream is the thread's.
inline CUstream explicit_stream(CUstream stream, bool per_thread) {
  return stream == nullptr && per_thread ? CU_STREAM_PER_THREAD : stream;
}

}  // namespace warpglass::collect::measure
