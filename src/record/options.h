#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "metrics/plan.h"
#include "spool/measuring.h"

namespace warpglass::record {

struct Sources {
  bool cuda = true;
  bool nvtx = true;
  bool every_call = false;
  bool torch = false;
  bool mpi = false;
  bool openmp = false;
  bool openacc = false;
  bool functions = false;

  bool any_regions() const { return mpi || openmp || openacc || functions; }
};

// When to record. With nothing set, from start to end.
struct WindowOptions {
  int64_t delay_ns = 0;
  std::optional<int64_t> duration_ns;
  bool paused = false;
  std::optional<double> duty;  // the fraction of the time to record
  bool capture_api = false;
  std::string capture_range;
  int64_t max_captures = 100;

  bool opened_by_program() const { return capture_api || !capture_range.empty(); }
  bool open_at_start() const { return delay_ns == 0 && !paused && !duty && !opened_by_program(); }
};

struct SourceOptions {
  bool enabled = false;
  bool leave_out_text = false;
  std::vector<std::string> roots;
};

struct CpuOptions {
  bool launch_stacks = false;
  bool sampled = false;
  int64_t period_ns = kMillisecond;
  int64_t wait_threshold_ns = 100 * kMicrosecond;
};

struct RegionOptions {
  bool llvm_openmp = false;
  std::string functions;  // a POSIX extended pattern, or empty
  std::string excluded_functions;
  int64_t mute_below_ns = kMicrosecond;
};

// How this `record` stands to the others of a job.
struct JobOptions {
  int64_t job = 0;               // 0 if it has no name
  int32_t rank = -1;             // as its launcher gave it
  int32_t front = 0;             // the process that stands in for it, if any
  bool part_of_another = false;  // its reports are to be joined with those of others
  std::string rank_orders;       // for ranks on other hosts, if the program may start any
};

struct Options {
  std::vector<std::string> command;
  std::string program_file;  // if the command's first word is not to be looked up
  std::string output = "report%i";
  bool force = false;
  std::optional<int64_t> max_bytes;  // of each report
  std::map<std::string, std::string> tags;
  Sources sources;
  bool whole_graphs = false;
  WindowOptions windows;
  CpuOptions cpu;
  RegionOptions regions;
  JobOptions job;
  spool::Measuring measuring;
  metrics::Plan plan;  // its counters are those of `measuring`
  SourceOptions source;
  std::string session_name;
  bool is_far = false;  // in a container or on a server, and not where the user typed the command
  int64_t sample_interval_ns = 100 * kMillisecond;  // 0 for no NVML samples
};

}  // namespace warpglass::record
