// How long ranks waited for each other, and whose fault that was.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/ranks/scope.h"
#include "analysis/total.h"

namespace warpglass::analysis::ranks {

struct Waits {
  struct OfRank {
    Total late_sender_ns = 0;
    Total collective_ns = 0;
    Total caused_ns = 0;  // of other ranks' waiting
  };
  struct Blame {
    int64_t count = 0;
    Total ns = 0;
    Total direct_ns = 0;  // the part for which the rank was itself the last to arrive
  };

  std::vector<OfRank> ranks;  // by member
  // By the collective, or "" for messages; then by the member to blame.
  std::map<std::string, std::map<int32_t, Blame>, std::less<>> blame;
  int64_t meetings = 0;
  int64_t unmatched = 0;
};

// A rank that is late only because it had to wait passes the blame on to the one that it waited for.
Waits find_waits(const Scope& scope);

}  // namespace warpglass::analysis::ranks
