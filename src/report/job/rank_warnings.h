#pragma once

#include <span>
#include <vector>

#include "report/job_tables.h"
#include "report/warnings.h"

namespace warpglass::report {

// Names the ranks that are missing, aborted, or ended without MPI_Finalize.
std::vector<Warning> rank_warnings(std::span<const MpiRanks::Row> ranks, std::span<const Processes::Row> processes);

}  // namespace warpglass::report
