// A simulated MPI program, written one operation at a time, that knows how long each of its ranks waited.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "report/rank_tables.h"
#include "report/wait_tables.h"
#include "report/writer.h"

namespace warpglass::testing {

class HeldRun {
 public:
  static constexpr int64_t kCallNs = 1000;  // what a call takes once its partners have come
  enum class Ending { kWait, kPoll };

  // Without `has_wait_tables` it is as other profilers' traces are.
  HeldRun(report::Writer& writer, int64_t ranks, bool has_wait_tables = true)
      : now(ranks), waited(ranks), writer_(writer), has_wait_tables_(has_wait_tables) {
    joint("MPI_Init");
  }

  void work(int64_t rank, int64_t ns) { now[rank] += ns; }

  void call(int64_t rank, std::string_view name, int64_t end, bool unfinished = false) {
    writer_.add(report::Ranges::Row{.start_ns = now[rank],
                                    .end_ns = end,
                                    .name = name,
                                    .kind = name.starts_with("MPI_") ? "mpi" : "nvtx",
                                    .process = rank,
                                    .thread = 1,
                                    .style = "push_pop",
                                    .depth = 0,
                                    .unfinished = unfinished ? 1 : 0});
    now[rank] = end;
  }
  // Returns its start.
  int64_t call(int64_t rank, std::string_view name) {
    call(rank, name, now[rank] + kCallNs);
    return now[rank] - kCallNs;
  }

  void message(int64_t from, int64_t to, int64_t sent, int64_t receive_start, int64_t bytes = 8) {
    writer_.add(report::Messages::Row{sent, now[to], from, to, 0, bytes, receive_start, 0, 1, 1});
  }

  void send(int64_t from, int64_t to) { receive(from, to, call(from, "MPI_Send")); }

  void ssend(int64_t from, int64_t to) {
    const int64_t sent = now[from];
    hold(from, "MPI_Ssend", now[to], "late_receiver_ns");
    receive(from, to, sent);
  }

  void issend(int64_t from, int64_t to, Ending ending) {
    const int64_t sent = call(from, "MPI_Issend");
    complete(from, sent, now[to], ending, "late_receiver_ns");
    receive(from, to, sent);
  }

  void probe(int64_t from, int64_t to, Ending ending) {
    const int64_t sent = call(from, "MPI_Send");
    ending == Ending::kWait ? hold(to, "MPI_Probe", sent, "late_sender_ns")
                            : poll(to, "MPI_Iprobe", sent, "late_sender_ns");
    receive(from, to, sent);
  }

  void tested_receive(int64_t from, int64_t to) {
    const int64_t sent = call(from, "MPI_Send");
    call(to, "MPI_Irecv");
    message(from, to, sent, poll(to, "MPI_Test", sent, "late_sender_ns"));
  }

  void ibarrier(Ending ending) {
    const int64_t last = std::ranges::max(now);
    for (int64_t rank = 0; rank < std::ssize(now); ++rank) {
      const int64_t begun = call(rank, "MPI_Ibarrier");
      collective(rank, "ibarrier", begun);
      complete(rank, begun, last, ending, "collective_wait_ns");
    }
    ++collectives_;
  }

  // To or from rank 0. The others leave a gather at once, as the root does a broadcast.
  void rooted(std::string_view operation) {
    const bool gathers = operation == "gather";
    const int64_t awaited = gathers ? std::ranges::max(now) : now[0];
    const std::string world = "0-" + std::to_string(now.size() - 1);
    if (collectives_ == 0) writer_.add(report::Communicators::Row{0, "world", std::ssize(now), world});
    for (int64_t rank = 0; rank < std::ssize(now); ++rank) {
      const bool takes = gathers == (rank == 0);
      collective(rank, operation,
                 hold(rank, gathers ? "MPI_Gather" : "MPI_Bcast", takes ? awaited : 0, "collective_wait_ns"), 0);
    }
    ++collectives_;
  }

  void collective(int64_t rank, std::string_view operation, int64_t start, int64_t root = report::kNull) {
    writer_.add(report::Collectives::Row{.start_ns = start,
                                         .end_ns = now[rank],
                                         .operation = operation,
                                         .process = rank,
                                         .thread = 1,
                                         .root = root,
                                         .library = "mpi",
                                         .communicator = 0,
                                         .sequence = collectives_});
  }

  void joint(std::string_view name) {
    const int64_t last = std::ranges::max(now);
    for (int64_t rank = 0; rank < std::ssize(now); ++rank) {
      const int64_t start = hold(rank, name, last, "collective_wait_ns");
      if (has_wait_tables_) writer_.add(report::JointCalls::Row{start, now[rank], name, rank, 1, 0, 0, joint_calls_});
    }
    ++joint_calls_;
  }

  void completion(int64_t rank, int64_t start, int64_t begun) {
    if (has_wait_tables_) writer_.add(report::Completions::Row{start, begun, rank, 1});
  }

  void finish(bool finalizes = true) {
    const int64_t end = std::ranges::max(now) + (finalizes ? kCallNs : 0);
    for (int64_t rank = 0; rank < std::ssize(now); ++rank) {
      if (finalizes) call(rank, "MPI_Finalize", end);
      writer_.add(report::Processes::Row{.process = rank, .rank = rank, .end_ns = end});
    }
    writer_.add(report::Recordings::Row{.recording = "r", .start_ns = 0, .end_ns = end});
  }

  std::vector<int64_t> now;
  std::vector<std::map<std::string, int64_t>> waited;  // by rank, and column of the report `ranks`
  int64_t pause_ns = 5000;                             // between polls

 private:
  // These two return the start of the last call.
  int64_t hold(int64_t rank, std::string_view name, int64_t until, const std::string& column) {
    const int64_t start = now[rank];
    waited[rank][column] += std::max<int64_t>(until - start, 0);
    call(rank, name, std::max(start, until) + kCallNs);
    return start;
  }
  int64_t poll(int64_t rank, std::string_view name, int64_t until, const std::string& column) {
    waited[rank][column] += std::max<int64_t>(until - now[rank], 0);
    for (; now[rank] < until; work(rank, pause_ns)) call(rank, name);
    return call(rank, name);
  }

  void complete(int64_t rank, int64_t begun, int64_t until, Ending ending, const std::string& column) {
    completion(rank,
               ending == Ending::kWait ? hold(rank, "MPI_Wait", until, column) : poll(rank, "MPI_Test", until, column),
               begun);
  }

  void receive(int64_t from, int64_t to, int64_t sent) {
    message(from, to, sent, hold(to, "MPI_Recv", sent, "late_sender_ns"));
  }

  report::Writer& writer_;
  bool has_wait_tables_;
  int64_t collectives_ = 0;
  int64_t joint_calls_ = 0;
};

}  // namespace warpglass::testing
