// What makes runs unlike each other for reasons outside the program.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/compare/profile.h"

namespace warpglass::analysis::compare {

// Each run's own warnings, named by the run, and then those about the two sides together.
std::vector<report::Warning> warnings_of(const Sides& sides);

// A sentence if a run lacks some of `expected` ranks, and otherwise empty.
std::string missing_ranks(const Profile& profile, int64_t expected);

}  // namespace warpglass::analysis::compare
