// What the efficiencies and the blame for waiting leave out, or may have wrong.
#pragma once

#include "analysis/ranks/time_use.h"
#include "analysis/ranks/waits.h"

namespace warpglass::analysis::ranks {

// Communication that is no known wait: transfers, and waits for a rank that the report does not show.
inline Total unexplained_ns(const RankTime& time, const Waits::OfRank& waits) {
  return std::max<Total>(time.communication_ns - waits.all_ns(), 0);
}

std::vector<report::Warning> doubts_on_blame(const Scope& scope, const TimeUse& time, const Waits& waits);
std::optional<report::Warning> doubt_on_efficiency(const Scope& scope, const TimeUse& time);
std::optional<report::Warning> doubt_on_pauses(Total paused_ns, Total waited_ns);

}  // namespace warpglass::analysis::ranks
