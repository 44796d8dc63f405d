// Ranks that were still waiting in MPI when the recording ended, and those that they must have waited for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/ranks/calls.h"
#include "report/warnings.h"

namespace warpglass::analysis::ranks {

struct Hang {
  std::vector<int32_t> waiting;  // none if the run did not end so
  std::vector<int32_t> absent;   // the one to blame comes first; none in a deadlock
  bool may_be_deadlock = false;
  std::optional<report::Warning> warning;
};

Hang find_hang(const Members& members, const Calls& calls);

}  // namespace warpglass::analysis::ranks
