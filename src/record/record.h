#pragma once

#include <functional>
#include <string>
#include <vector>

#include "record/options.h"

namespace warpglass::record {

struct Outcome {
  int exit_code = 0;  // the program's; 126 or 127 if it could not be run
  int signal = 0;     // that ended it, if one did
  std::vector<std::string> reports;
  int32_t pid = 0;
  bool saw_mpi = false;
  bool left_to_another = false;  // rank, which will finish the report
  bool is_one_rank = false;      // of an MPI job whose others have reports of their own
};

struct Progress {
  int64_t launches_measured;
  int64_t classes_measured;
  int32_t program;  // its pid, which stays its own for the call
  int64_t reports_finished;
};
// Called many times a second.
using ShowProgress = std::function<void(const Progress&)>;

// Runs the program to its end and writes its reports. Throws Error, before the program starts, if they could not be
// written. Once it runs, problems go into the reports or to standard error.
Outcome record(const Options& options, const ShowProgress& show_progress);

class RunningProcess;
// The same for a process that has started us.
Outcome record_running(const Options& options, RunningProcess& process);

}  // namespace warpglass::record
