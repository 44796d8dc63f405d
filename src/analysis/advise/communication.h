// When each process communicated, and how much of that was waiting for other ranks.
#pragma once

#include <map>
#include <string_view>

#include "analysis/advise/intervals.h"

namespace warpglass::analysis::advise {

struct Communication {
  Intervals host_calls;  // MPI calls and other collectives that are timed on the CPU
  Intervals waits;       // the start of each collective, for as long as it outlasted that of the quickest rank
  bool has_peers = false;
};

bool is_collective_kernel(std::string_view name);

// By process. Collectives are matched by name and order, and only their durations are compared, so the ranks' clocks
// need not agree.
std::map<int64_t, Communication> read_communication(const report::Report& report);

}  // namespace warpglass::analysis::advise
