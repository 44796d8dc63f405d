#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/compare/profile.h"

namespace warpglass::cli {

// Opens files and folders as the separate runs that they hold, oldest first. The windows of one `record` are one run,
// as are the ranks of one job, and each folder inside a folder. Adds a warning for what it leaves out. Throws Error.
std::vector<analysis::compare::Run> open_runs(std::span<const std::string> paths,
                                              std::vector<report::Warning>& warnings);

}  // namespace warpglass::cli
