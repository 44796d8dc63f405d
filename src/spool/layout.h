// The spool: memory that one profiled process shares with `record`.
//
// A lane (a thread, or the CUPTI translator) appends events to a chunk that it alone holds, and takes another when
// that is full. `record` reads each event as soon as it is published and frees sealed chunks. Whatever was published
// therefore outlives a crash, `_exit` or `exec`. Both sides come from one build: this is no stable interface.
#pragma once

#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

#include "spool/clock.h"

namespace warpglass::spool {

constexpr uint64_t kProtocol = 0x5747'5350'0000'0002;
constexpr size_t kChunkBytes = size_t{16} << 10;
constexpr size_t kChunkCount = 2048;  // pages are touched only as far as `record` falls behind

enum class ChunkState : uint32_t { kFree, kClaimed, kOpen, kSealed };

struct alignas(64) Chunk {
  std::atomic<ChunkState> state;
  std::atomic<uint32_t> published_bytes;
  uint64_t sequence;  // orders the chunks of a lane
  uint64_t lane;      // the sequence of the lane's first chunk
  int32_t thread;
};

// A process's own resource usage.
struct Usage {
  int64_t max_rss_bytes;
  int64_t user_ns;
  int64_t system_ns;
};

inline Usage usage_of(const rusage& usage) {
  const auto ns = [](const timeval& time) { return time.tv_sec * 1'000'000'000 + time.tv_usec * 1000; };
  return {usage.ru_maxrss * 1024, ns(usage.ru_utime), ns(usage.ru_stime)};
}

// Orders from `record` to open or close the window: a serial number, with the lowest bit set for "open".
constexpr uint32_t kNoOrder = 0;
constexpr uint32_t next_order(uint32_t last, bool open) { return ((last | 1U) + 1) | (open ? 1U : 0U); }
constexpr bool orders_open(uint32_t order) { return (order & 1U) != 0; }

struct Spool {
  uint64_t protocol;

  // Written by `record`.
  std::atomic<uint32_t> order;
  std::atomic<uint32_t> chunks_freed;

  // Either side rings this to wake the collector's CUDA thread.
  std::atomic<uint32_t> doorbell;

  // Written by the process.
  std::atomic<uint32_t> obeyed_order;
  std::atomic<uint32_t> chunks_touched;
  std::atomic<uint64_t> next_sequence;
  std::atomic<uint64_t> lost_events;
  std::atomic<bool> exiting;  // `usage` is final
  Usage usage;
  // Place::job, or 0 unless that has several ranks; set before the handover. `record` cannot ask /proc for it, which
  // gives a part of the environment, or none, as a process ends.
  int64_t launcher_job;

  std::array<Chunk, kChunkCount> chunks;
  alignas(4096) std::array<std::array<char, kChunkBytes>, kChunkCount> data;
};

// Both are safe in a signal handler, and work between processes.
inline void wait_for_change(const std::atomic<uint32_t>& word, uint32_t seen, int64_t timeout_ns) {
  const timespec timeout{timeout_ns / 1'000'000'000, timeout_ns % 1'000'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT, seen, &timeout, nullptr, 0);
}
inline void wake_waiters(const std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

inline void ring_doorbell(Spool& spool) {
  ++spool.doorbell;
  wake_waiters(spool.doorbell);
}

}  // namespace warpglass::spool
