// A simulated MPI program, for tests and benchmarks.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "report/rank_list.h"
#include "report/rank_tables.h"
#include "report/writer.h"

namespace warpglass::testing {

// In each step a rank computes, sends to both its neighbours in a ring and receives from both. All ranks then meet in
// an allreduce, every `reduce_every` steps.
struct HaloRun {
  static constexpr int64_t kInitNs = 1'000'000;
  static constexpr int64_t kCallNs = 1000;  // what any MPI call takes once its partners have come
  static constexpr int64_t kBytes = 4096;

  int64_t ranks;
  int64_t steps;
  std::function<int64_t(int64_t rank, int64_t step)> compute_ns;
  int64_t reduce_every = 1;

  struct Outcome {
    int64_t events = 0;
    int64_t elapsed_ns = 0;  // from MPI_Init to MPI_Finalize
  };

  Outcome write(report::Writer& writer) const {
    using namespace report;
    constexpr int64_t kStepsInAFlush = 256;
    Outcome outcome;
    std::vector<int64_t> now(ranks);
    const auto range = [&](int64_t rank, std::string_view name, int64_t end) {
      const std::string_view kind = name.starts_with("MPI_") ? "mpi" : "function";
      writer.add(
          Ranges::Row{++outcome.events, kNull, now[rank], end, name, kind, rank, 1, {}, {}, kNull, {}, "push_pop", 0});
      now[rank] = end;
    };
    for (int64_t rank = 0; rank < ranks; ++rank) range(rank, "MPI_Init", kInitNs);
    for (int64_t step = 0; step < steps; ++step) {
      for (int64_t rank = 0; rank < ranks; ++rank) range(rank, "compute", now[rank] + compute_ns(rank, step));
      const std::vector<int64_t> sent = now;
      for (int64_t rank = 0; rank < ranks; ++rank) {
        range(rank, "MPI_Startall", now[rank] + kCallNs);
        const int64_t left = (rank + ranks - 1) % ranks;
        const int64_t right = (rank + 1) % ranks;
        const int64_t end = std::max({now[rank], sent[left], sent[right]}) + kCallNs;
        writer.add(Messages::Row{sent[left], end, left, rank, 0, kBytes, now[rank], 0, 1, 1});
        writer.add(Messages::Row{sent[right], end, right, rank, 1, kBytes, now[rank], 0, 1, 1});
        outcome.events += 2;
        range(rank, "MPI_Waitall", end);
      }
      const int64_t end = std::ranges::max(now) + kCallNs;
      for (int64_t rank = 0; rank < ranks && (step + 1) % reduce_every == 0; ++rank, ++outcome.events) {
        writer.add(Collectives::Row{now[rank],
                                    end,
                                    "allreduce",
                                    rank,
                                    1,
                                    kNull,
                                    kNull,
                                    kNull,
                                    kNull,
                                    {},
                                    8,
                                    8,
                                    {},
                                    "MPI_COMM_WORLD",
                                    ranks,
                                    kNull,
                                    "mpi",
                                    0,
                                    step / reduce_every});
        range(rank, "MPI_Allreduce", end);
      }
      if (step % kStepsInAFlush == kStepsInAFlush - 1) writer.flush();
    }
    const int64_t last = std::ranges::max(now);
    outcome.elapsed_ns = last - kInitNs;
    std::vector<int64_t> world;
    for (int64_t rank = 0; rank < ranks; ++rank) {
      range(rank, "MPI_Finalize", last + kCallNs);
      writer.add(Processes::Row{.process = rank, .rank = rank, .max_rss_bytes = (rank + 1) << 20, .world_size = ranks});
      world.push_back(rank);
    }
    writer.add(Communicators::Row{0, "MPI_COMM_WORLD", ranks, format_rank_list(world)});
    writer.add(Recordings::Row{.recording = "halo", .start_ns = 0, .end_ns = last + kCallNs, .sources = "mpi"});
    return outcome;
  }
};

}  // namespace warpglass::testing
