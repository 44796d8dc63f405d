#pragma once

#include <chrono>
#include <cstdlib>
#include <thread>

namespace warpglass::collect::mpi {

// Slurm answers MPI_Abort by killing every process of the step at once, each rank's `record` among them. They write
// what they have about once a second.
inline void wait_before_abort() {
  if (std::getenv("SLURM_STEP_ID") != nullptr) std::this_thread::sleep_for(std::chrono::milliseconds(1500));
}

}  // namespace warpglass::collect::mpi
