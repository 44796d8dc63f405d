// What launchers say of their processes. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_LAUNCHED_PROCESSES(C) \
  C(process, Process, Row, "Its process") \
  C(launcher_job, Int, Row, "A hash of what the launcher calls the job, as `mpi_ranks.job`")
WARPGLASS_TABLE(LaunchedProcesses, 96, "launched_processes", 1, WARPGLASS_LAUNCHED_PROCESSES,
                "The processes that a launcher started as part of a job of several ranks, with or without MPI");

// clang-format on

}  // namespace warpglass::report
