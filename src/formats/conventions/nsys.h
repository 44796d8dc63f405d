// The numbers in Nsight Systems' SQLite export, as its manual gives them.
#pragma once

#include <cstdint>

#include "formats/conventions/spellings.h"
#include "report/tables.h"

namespace warpglass::conventions::nsys {

// `eventType` in NVTX_EVENTS.
constexpr int64_t kCategoryName = 33;
constexpr int64_t kMark = 34;
constexpr int64_t kThreadName = 39;
constexpr int64_t kPushPop = 59;
constexpr int64_t kStartEnd = 60;
constexpr int64_t kDomainName = 75;
// The same from a file of NVTX events.
constexpr int64_t kTextMark = 65;
constexpr int64_t kTextPushPop = 70;
constexpr int64_t kTextStartEnd = 71;

// `severity` in DIAGNOSTIC_EVENT.
constexpr int64_t kWarning = 2;
constexpr int64_t kError = 3;

// A `globalPid` or `globalTid` has the thread's id in its lowest 24 bits, and the process's in the next.
constexpr int kIdBits = 24;
constexpr int64_t kIdMask = (1 << kIdBits) - 1;
constexpr int64_t global_id(int64_t pid, int64_t thread) { return pid << kIdBits | (thread & kIdMask); }
constexpr int64_t pid_in(int64_t id) { return id == report::kNull ? id : id >> kIdBits & kIdMask; }
constexpr int64_t thread_in(int64_t id) { return id == report::kNull ? id : id & kIdMask; }

// The columns of TARGET_INFO_GPU that are columns of `devices` too.
constexpr auto kGpuColumns = [] {
  using Row = report::Devices::Row;
  return std::to_array<std::pair<std::string_view, int64_t Row::*>>(
      {{"l2CacheSize", &Row::l2_bytes},
       {"totalMemory", &Row::memory_bytes},
       {"memoryBandwidth", &Row::peak_memory_bytes_per_s},
       {"smCount", &Row::sm_count},
       {"computeMajor", &Row::compute_major},
       {"computeMinor", &Row::compute_minor},
       {"threadsPerWarp", &Row::warp_size},
       {"maxBlocksPerSm", &Row::max_blocks_per_sm},
       {"maxThreadsPerBlock", &Row::max_threads_per_block},
       {"maxRegistersPerSm", &Row::registers_per_sm},
       {"maxRegistersPerBlock", &Row::registers_per_block},
       {"maxShmemPerSm", &Row::shared_bytes_per_sm},
       {"maxShmemPerBlockOptin", &Row::shared_bytes_per_block}});
}();

}  // namespace warpglass::conventions::nsys
