// Where wall time went, as recorded. Each instant counts once, for the first part that applies.
#pragma once

#include <array>

#include "analysis/advise/graph.h"

namespace warpglass::analysis::advise {

struct TimeSplit {
  enum Part : uint8_t { kKernels, kCommunication, kCopies, kUnrecorded, kProfiler, kLaunchLatency, kHostWork, kParts };

  Span span{0, 0};  // from the first work's start to the last end; the parts sum to it
  std::array<int64_t, kParts> ns{};
  int64_t first_called = 0;  // when the first work's call began

  // Adds a later stretch of the same process, and the time in between.
  void append(const TimeSplit& later, int64_t unrecorded_between);
};

TimeSplit split_time(const Graph& graph);

}  // namespace warpglass::analysis::advise
