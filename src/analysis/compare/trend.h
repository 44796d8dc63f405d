#pragma once

#include <span>

#include "analysis/compare/profile.h"
#include "analysis/stats/stats.h"

namespace warpglass::analysis::compare {

// `stats --report trend`: a row for each run, with the figures of its overview. `top` keeps the last runs.
StatsOutcome write_trend(std::span<const Run> runs, StatsRequest request, TableSink& sink);

}  // namespace warpglass::analysis::compare
