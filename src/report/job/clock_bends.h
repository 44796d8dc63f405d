#pragma once

#include "report/job/clock_fit.h"

namespace warpglass::report {

// Adds the gentlest bends that put no effect before its cause; or none, if the evidence contradicts itself. `links` is
// the number of pairs of clocks that it speaks of, and `end` its last corrected time.
void bend_until_causal(std::span<FittedClock> clocks, size_t links, int64_t end, const Evidence& evidence);

}  // namespace warpglass::report
