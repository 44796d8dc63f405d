#pragma once

#include "check/results/results.h"
#include "check/session/options.h"

namespace warpglass::check {

// Runs the program under the checks. Throws Error if that cannot begin.
Results run(const Options& options);

}  // namespace warpglass::check
