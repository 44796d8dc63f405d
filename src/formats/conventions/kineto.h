// How Kineto, PyTorch's profiler, spells things in a Chrome trace.
#pragma once

#include "formats/conventions/spellings.h"
#include "report/tables.h"

namespace warpglass::conventions::kineto {

// A range of this category stands for a frame of the interpreter's stack. Those are many and deep, so they nest among
// themselves, and are left out of the paths of calls and GPU work. Only a module's frame is an ordinary range.
constexpr std::string_view kPythonCategory = "python_function";
constexpr std::string_view kModulePrefix = "nn.Module: ";

// clang-format off
constexpr Spellings<std::string_view, 4> kSyncNames = {
    {{{"event", "Event Sync"}, {"stream_wait", "Stream Wait Event"}, {"stream", "Stream Sync"}, {"context", "Context Sync"}}},
    {{}, "Unknown Sync"}};

// The numbers in `deviceProperties`.
constexpr auto kDeviceProperties = [] {
  using Row = report::Devices::Row;
  return std::to_array<std::pair<std::string_view, int64_t Row::*>>({
      {"totalGlobalMem", &Row::memory_bytes},
      {"computeMajor", &Row::compute_major},
      {"computeMinor", &Row::compute_minor},
      {"maxThreadsPerBlock", &Row::max_threads_per_block},
      {"maxThreadsPerMultiprocessor", &Row::max_threads_per_sm},
      {"regsPerBlock", &Row::registers_per_block},
      {"regsPerMultiprocessor", &Row::registers_per_sm},
      {"warpSize", &Row::warp_size},
      {"sharedMemPerBlockOptin", &Row::shared_bytes_per_block},
      {"sharedMemPerMultiprocessor", &Row::shared_bytes_per_sm},
      {"numSms", &Row::sm_count}});
}();
// clang-format on

}  // namespace warpglass::conventions::kineto
