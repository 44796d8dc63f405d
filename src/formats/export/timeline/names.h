#pragma once

#include <map>
#include <set>
#include <string>

#include "report/report.h"

namespace warpglass::exporter {

// What a run's processes, threads and streams are called in an export.
class Names {
 public:
  explicit Names(const report::Report& report);

  // All NULL for a process that the report does not describe.
  report::Processes::Row process(int64_t process) const;
  // Its real pid, unless that is unknown, or is also an earlier process's or a GPU's number: then one that no process
  // can have. Other formats know a process by nothing else.
  int64_t pid(int64_t process) const;
  std::string process_title(int64_t process) const;
  std::set<int64_t> ranks() const;

  // NULL if it has none.
  std::string_view thread_name(int64_t process, int64_t thread) const;
  std::string_view stream_name(int64_t process, int64_t stream) const;

  // The first of the run's files: its origin is the run's.
  const report::Recordings::Row& recording() const { return recording_; }

 private:
  using ByProcess = std::map<std::pair<int64_t, int64_t>, std::string_view>;

  std::map<int64_t, report::Processes::Row> processes_;
  std::map<int64_t, int64_t> pids_;
  ByProcess threads_;
  ByProcess streams_;
  report::Recordings::Row recording_;
};

}  // namespace warpglass::exporter
