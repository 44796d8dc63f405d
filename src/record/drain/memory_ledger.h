#pragma once

#include <map>

#include "record/drain/context.h"

namespace warpglass::record {

// Keeps the running total of a process's device memory. Threads report their allocations out of order, so each waits
// until all earlier ones are known.
class MemoryLedger {
 public:
  explicit MemoryLedger(ProcessContext& context) : context_(context) {}

  void add(const spool::Allocation& allocation);
  // Writes everything from before `complete`.
  void advance(int64_t complete);
  // The process has ended, and what it held is free.
  void close(int64_t time);

 private:
  void write(const spool::Allocation& allocation, int64_t correlation);
  void write_held_at_window_starts(int64_t until);

  ProcessContext& context_;
  std::multimap<int64_t, std::pair<spool::Allocation, int64_t>> waiting_;  // by time, with the correlation
  std::map<int64_t, int64_t> live_bytes_;                                  // by device
  int64_t last_window_serial_ = 0;
};

}  // namespace warpglass::record
