// The jobs of a run. A script may launch several under one `record`, and their ranks then have the same numbers.
#pragma once

#include <optional>
#include <unordered_map>

#include "report/report.h"

namespace warpglass::report {

class Jobs {
 public:
  struct Job {
    int64_t world_size = kNull;
    std::string command;             // of its first rank to start
    std::vector<int64_t> processes;  // its ranks and their helpers
    int64_t start_ns = 0;
    int64_t end_ns = 0;  // the largest number if a process was not seen to end
  };

  // It may be given a report that is still being opened.
  explicit Jobs(const Report& report);

  // In the order in which they started. People count them from 1.
  std::span<const Job> all() const { return jobs_; }
  bool several() const { return jobs_.size() > 1; }
  // The index of its job; kNull if it has none.
  int64_t of(int64_t process) const;

  // If there are several: lists them, and says how to choose one.
  std::optional<Warning> warning() const;

 private:
  std::vector<Job> jobs_;
  std::unordered_map<int64_t, int64_t> by_process_;
  bool ambiguous_ = false;
};

inline bool has_several_jobs(const Report& report) { return Jobs(report).several(); }

// Throws an Error that says how to choose one, if there are several. `what` needs that.
void require_one_job(const Report& report, std::string_view what);

}  // namespace warpglass::report
