// `check --compile`: builds the checks into the machine code.
#pragma once

#include "check/session/options.h"

namespace warpglass::check {

// Runs nvcc so that it finds us in the place of ptxas, or runs ptxas itself on checked PTX. `again` is the command line
// that would do the same for the words added to it. Returns the compiler's exit status.
int compile(const Options& options, const std::vector<std::string>& again);

}  // namespace warpglass::check
