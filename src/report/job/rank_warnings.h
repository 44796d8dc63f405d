#pragma once

#include <vector>

#include "report/report.h"

namespace warpglass::report {

// Names the ranks that are missing, aborted, or ended without MPI_Finalize, and the jobs if there are several.
std::vector<Warning> rank_warnings(const Report& report);

}  // namespace warpglass::report
