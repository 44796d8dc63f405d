#pragma once

#include <list>

#include "record/control/listener.h"
#include "record/launch/diagnosis.h"
#include "record/launch/program.h"
#include "record/watched_process.h"

namespace warpglass::record {

// The processes of a run that are still being watched.
class ProcessSet {
 public:
  ProcessSet(RunContext& run, int32_t program_pid, const std::string& command);

  void attach(const Arrival& arrival);

  // Returns whether all have caught up.
  bool drain();
  // Closes those that have ended, the program aside.
  void check();

  // To all, and to those that attach later.
  void order(bool open);
  bool have_obeyed() const;

  // Everything before this time has been read from that process, or from all.
  int64_t complete(int64_t only = report::kNull) const;

  // Whether any is a rank of MPI, or with `of_any_launcher` of any job.
  bool has_ranks(bool of_any_launcher) const;

  void close_program(const Program::Exit& exit, int64_t time);
  // Those that outlive the program.
  void close_rest(int64_t time);

  std::list<WatchedProcess>& all() { return processes_; }
  const Sightings& sightings() const { return sightings_; }

 private:
  using Iterator = std::list<WatchedProcess>::iterator;
  Iterator find(int32_t pid);
  Iterator close(Iterator process, const WatchedProcess::End& end, int64_t time);

  RunContext& run_;
  const int32_t program_pid_;
  std::list<WatchedProcess> processes_;
  int64_t count_ = 0;
  bool ordered_open_ = false;
  Sightings sightings_;
};

}  // namespace warpglass::record
