// The ranks of a run, and the events of each.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "report/rank_tables.h"
#include "report/report.h"

namespace warpglass::analysis::ranks {

using report::kNull;
using Frames = std::vector<const report::FrameInfo*>;

struct Member {
  int64_t rank;
  // Those of a rank's helpers follow its own, which is the one that communicates or else has most events.
  std::vector<report::Processes::Row> processes;

  int64_t process() const { return processes.front().process; }
};

// The processes that have a rank, by rank. Where none has, each process with events stands for one, under its number.
class Members {
 public:
  static constexpr int32_t kNone = -1;

  explicit Members(const report::Report& report);

  const report::Report& report() const { return report_; }
  int32_t size() const { return static_cast<int32_t>(members_.size()); }
  const Member& operator[](int32_t member) const { return members_[member]; }
  int32_t of_rank(int64_t rank) const;
  int32_t of_process(int64_t process) const;  // kNone for a helper too
  bool have_ranks() const { return have_ranks_; }
  Frames frames(int64_t process, const report::Table& table) const;

  // A member's collectives, in the order of time. Where a trace has only their kernels, it makes rows of those.
  void visit_collectives(int32_t member, const std::function<void(const report::Collectives::Row&)>& visit) const;

 private:
  const report::Report& report_;
  std::vector<Member> members_;
  std::unordered_map<int64_t, int32_t> by_rank_;
  std::unordered_map<int64_t, int32_t> by_process_;
  std::map<std::pair<int64_t, uint16_t>, Frames> frames_;  // by process and table
  bool have_ranks_ = false;
};

bool is_collective_kernel(std::string_view name);

// They bound the time that is analysed: the first is mostly the launcher's, and the second no work of the program's.
inline bool starts_mpi(std::string_view call) { return call == "MPI_Init" || call == "MPI_Init_thread"; }
inline bool ends_mpi(std::string_view call) { return call == "MPI_Finalize"; }

}  // namespace warpglass::analysis::ranks
