// A range that touches several windows of one `record` is in the file of each. Read together, it is one range.
#pragma once

#include <vector>

#include "report/report.h"

namespace warpglass::report {

// The frames of `ranges`, with only the latest file's row for each range.
std::vector<FrameInfo> join_ranges(const Report& report);

// The frames of `gpu_ranges`, with the files' rows for one range and GPU added up.
std::vector<FrameInfo> join_gpu_ranges(const Report& report);

}  // namespace warpglass::report
