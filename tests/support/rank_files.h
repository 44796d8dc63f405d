// The files that the ranks of a simulated job would leave, for tests and benchmarks.
#pragma once

#include <string>

#include "base/units.h"
#include "report/job_tables.h"
#include "report/writer.h"

namespace warpglass::testing {

// In each step a rank exchanges messages, which take 100 ns, with both its neighbours in a ring. There are four ranks
// on a host, and each host's wall clock is a millisecond ahead of the one before. Returns the number of events.
inline int64_t write_rank_file(const std::string& folder, int64_t rank, int64_t ranks, int64_t steps) {
  using namespace report;
  constexpr int64_t kStepNs = 1000;
  constexpr int64_t kStepsInAFlush = 256;
  const std::string name = std::to_string(rank);
  const int64_t host = rank / 4;
  const int64_t end = steps * kStepNs;
  FileWriter writer(folder + "/rank-" + name + ".wgr");
  writer.add(Recordings::Row{
      .recording = name, .run = name, .origin_unix_ns = host * kMillisecond, .start_ns = 0, .end_ns = end});
  writer.add(JobParts::Row{name, 7, rank, "host", host, 0});
  writer.add(Processes::Row{.process = 0, .rank = rank, .world_size = ranks});
  writer.add(MpiRanks::Row{0, 7, rank, ranks, "MPI", end});
  for (int64_t step = 0; step < steps; ++step) {
    const int64_t time = step * kStepNs;
    writer.add(
        Ranges::Row{step + 1, kNull, time, time + 100, "MPI_Sendrecv", "mpi", 0, 1, {}, {}, kNull, {}, "push_pop", 0});
    for (const int64_t tag : {1, -1}) {
      writer.add(Sends::Row{time, 0, 1, 7, rank, (rank + ranks + tag) % ranks, 0, tag, 8, step});
      writer.add(Receives::Row{time, time + 100, 0, 1, 7, (rank + ranks - tag) % ranks, rank, 0, tag, 8, step});
    }
    if (step % kStepsInAFlush == kStepsInAFlush - 1) writer.flush();
  }
  writer.finish();
  return 5 * steps;
}

}  // namespace warpglass::testing
