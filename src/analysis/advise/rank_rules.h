// Faults in how ranks share the work. docs/advise.md gives the rules.
#pragma once

#include "analysis/advise/advise.h"
#include "analysis/advise/run_study.h"

namespace warpglass::analysis::advise {

// Those that would save at least `least_ns`, without their shares.
std::vector<Finding> rank_findings(const RunStudy& run, const StretchReader& reader, double least_ns);

}  // namespace warpglass::analysis::advise
