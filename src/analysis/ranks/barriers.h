// How evenly the threads of OpenMP's parallel regions share the work.
#pragma once

#include <string>
#include <vector>

#include "analysis/ranks/scope.h"
#include "analysis/total.h"

namespace warpglass::analysis::ranks {

// One parallel region on one rank, over all its runs.
struct TeamRegion {
  std::string name;
  int32_t member = Members::kNone;
  int64_t runs = 0;
  int64_t barriers = 0;
  int64_t threads = 0;   // the most in one run
  Total elapsed_ns = 0;  // of its runs
  Total team_ns = 0;     // each run's, times its threads
  Total wait_ns = 0;     // at barriers until the last thread came, less the tasks run meanwhile
  int64_t blamed_thread = kNull;
  Total blamed_ns = 0;
};

// The most waiting first. Regions that only ever had one thread are left out.
std::vector<TeamRegion> measure_barriers(const Scope& scope);

bool has_thread_teams(const report::Report& report);

}  // namespace warpglass::analysis::ranks
