// Streams a report's events, on several threads, through any number of accumulators.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "analysis/filter.h"
#include "report/report.h"

namespace warpglass::analysis {

// Told how many of the rows of some stage of the work are done. Never called from two threads at once.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

class Accumulator {
 public:
  using Commit = std::function<void()>;

  virtual ~Accumulator() = default;

  // The columns that it needs of a frame, or nothing if it needs none of its rows. Called on any thread.
  virtual std::optional<report::ColumnSet> wants(const report::FrameInfo& info) const = 0;

  // Does, on any thread, the work that needs only the frame, and returns the rest. Commits run one at a time, in the
  // order of their frames' least start, so that no result depends on the threads' timing.
  virtual Commit prepare(const report::FrameInfo& info, std::shared_ptr<const report::Frame> frame) = 0;

  // True if it must see the frames again.
  virtual bool finish_pass() { return false; }
};

// Each frame is decoded once a pass, however many accumulators want it. `threads` is 0 for one on each core.
void scan(const report::Report& report, const Filter& filter, std::span<Accumulator* const> accumulators,
          const Progress& progress = {}, size_t threads = 0);

}  // namespace warpglass::analysis
