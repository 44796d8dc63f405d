// How long ranks waited for each other, and whose fault that was.
#pragma once

#include <array>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "analysis/ranks/meetings.h"
#include "analysis/ranks/scope.h"
#include "analysis/total.h"

namespace warpglass::analysis::ranks {

struct Waits {
  struct OfRank {
    Total all_ns() const { return std::accumulate(ns.begin(), ns.end(), Total{0}); }

    std::array<Total, kWaitKinds> ns{};
    Total caused_ns = 0;  // of other ranks' waiting
  };
  struct Blame {
    int64_t count = 0;
    Total ns = 0;
    Total direct_ns = 0;  // the part for which the rank was itself the last to arrive
  };

  std::vector<OfRank> ranks;  // by member
  // By kind; by the collective, or "" for messages; then by the member to blame.
  std::array<std::map<std::string, std::map<int32_t, Blame>, std::less<>>, kWaitKinds> blame;
  Total paused_ns = 0;  // of all waiting, as in Meeting::Part
  MeetingFaults faults;
};

// A rank that is late only because it had to wait passes the blame on to the one that it waited for.
Waits find_waits(const Scope& scope);

}  // namespace warpglass::analysis::ranks
