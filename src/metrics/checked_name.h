#pragma once

#include <string>

#include "metrics/catalog.h"

namespace warpglass::metrics {

// The metric that the user means by `name`: a base name gets its usual ending. Throws Error, with near matches, if no
// chip has it. Without CUPTI any well-formed name passes.
std::string checked_name(const std::string& name, const Catalog& catalog);

}  // namespace warpglass::metrics
