// What ranks spent their time on: by region, by paradigm, and on communication.
#pragma once

#include <string>
#include <vector>

#include "analysis/ranks/scope.h"
#include "analysis/scan.h"
#include "analysis/total.h"

namespace warpglass::analysis::ranks {

// A time over the ranks. A rank that never met it counts as 0.
struct Spread {
  Total sum = 0;
  Total least = 0;
  Total most = 0;
  int32_t most_on = Members::kNone;
  int64_t ranks = 0;  // that met it

  void add(Total ns, int32_t member);
};

struct Region {
  std::string name;  // empty for a whole paradigm
  std::string paradigm;
  int64_t count = 0;
  Spread inclusive;
  Spread exclusive;
  Total longest_paths_ns = 0;  // of a paradigm: over its call paths, the most exclusive time of any thread or stream
};

struct RankTime {
  // From the end of MPI_Init to the start of MPI_Finalize; without them, from its first event and to its last.
  Span active{0, 0};
  int64_t elapsed_ns = 0;        // the recorded part of that
  int64_t communication_ns = 0;  // in MPI calls and collective kernels, while none of its other kernels runs
  int64_t whole_ns = 0;          // from its first event to its last, as far as that was recorded
  int64_t threads = 0;
  std::vector<int64_t> communication_by_slot;

  int64_t useful_ns() const { return elapsed_ns - communication_ns; }
};

struct TimeUse {
  std::vector<RankTime> ranks;    // by member
  std::vector<Region> regions;    // the most exclusive time first
  std::vector<Region> paradigms;  // likewise
  Total serial_ns = 0;            // of the call paths that only one thread or stream has
  Total parallel_ns = 0;
  bool is_folded = false;  // there were too many names or call paths to keep apart
};

// When one of `slots` equal parts of `span` begins.
inline int64_t slot_start(Span span, size_t slots, size_t slot) {
  return span.start + static_cast<int64_t>(Total{span.end - span.start} * slot / slots);
}

// With `slots`, it also divides the scope's time into so many, and gives each rank's communication in each.
TimeUse measure_time_use(const Scope& scope, size_t slots = 0, const Progress& progress = {});

}  // namespace warpglass::analysis::ranks
