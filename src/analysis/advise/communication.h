// When each process communicated, where it met other ranks, and how long it waited for them.
#pragma once

#include <map>
#include <vector>

#include "analysis/advise/intervals.h"
#include "analysis/ranks/members.h"
#include "report/warnings.h"

namespace warpglass::analysis::advise {

using ranks::is_collective_kernel;

// A process's part in a ranks::Meeting.
struct Stop {
  int64_t arrival;
  int64_t wait_ns;
  uint32_t meeting;
  bool gives;
  bool takes;
};

struct Communication {
  // In the collective kernel that starts then; null if that met no other rank.
  const Stop* stop_in_kernel(int64_t start) const;
  int64_t wait_in_kernel(int64_t start) const { return stop_in_kernel(start) ? stop_in_kernel(start)->wait_ns : 0; }

  Intervals host_calls;          // MPI calls and other collectives that are timed on the CPU
  Intervals host_waits;          // their parts before the other ranks arrived
  std::vector<Stop> host_stops;  // both in order
  std::vector<Stop> gpu_stops;
  Span active{0, 0};           // from MPI_Init to MPI_Finalize, or else from its first call to its last
  double clock_offset_ns = 0;  // how far its clock is ahead, where that shows
  double done_early_ns = 0;    // from its MPI_Finalize to when the last rank was done
  bool finalizes = false;
  bool has_peers = false;
};

struct RunCommunication {
  std::map<int64_t, Communication> by_process;
  std::vector<report::Warning> doubts;  // on the waits
  size_t meetings = 0;
  bool may_be_deadlocked = false;
  bool is_abridged = false;  // there were too many to keep, so `meetings` is 0 and the stops only tell of waits
};

RunCommunication read_communication(const ranks::Members& members);

}  // namespace warpglass::analysis::advise
