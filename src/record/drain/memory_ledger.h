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
  // CUPTI does not report the memory that goes with it.
  void context_destroyed(uint32_t context, int64_t time);

  // Writes everything from before `complete`.
  void advance(int64_t complete);
  // The process has ended, and what it held is free.
  void close(int64_t time);

 private:
  struct Change {
    spool::Allocation allocation;
    int64_t correlation = report::kNull;
    bool whole_context = false;
  };

  void write(const Change& change);
  void release(int64_t device, int64_t bytes, int64_t time);
  void write_held_at_window_starts(int64_t until);

  ProcessContext& context_;
  std::multimap<int64_t, Change> waiting_;     // by time
  std::map<int64_t, int64_t> live_bytes_;      // by device
  std::map<uint32_t, int64_t> context_bytes_;  // without the stream-ordered, which outlive their context
  int64_t last_window_serial_ = 0;
};

}  // namespace warpglass::record
