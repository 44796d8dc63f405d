// The launch classes of a run: the timeline joined with the counters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/grouping.h"
#include "analysis/kernel/launch_class.h"

namespace warpglass::analysis {

// Its text lives as long as the report.
struct RunKernels {
  std::vector<LaunchClass> classes;  // those that take most time first
  double gpu_time_ns = 0;            // of all kernels, and of graphs that were timed as a whole
  std::map<int64_t, report::Devices::Row> devices;
  std::vector<report::RequestedMetrics::Row> requested;
  std::map<int64_t, double> memory_used;  // the peak on each device; only read_kernels() fills it
  bool has_counters = false;

  // Of GPU time, if the timeline has the class.
  std::optional<double> share_of(const LaunchClass& group) const;
  // The share of GPU time that classes with counters take.
  std::optional<double> coverage() const;
  // Why the class's GPU cannot give this metric; empty if it can.
  std::string_view why_unavailable(std::string_view metric, const LaunchClass& group) const;
};

// The two halves of read_kernels(), for a caller that has a scan of its own.
class KernelGatherer {
 public:
  KernelGatherer(size_t key_bytes, MedianBudget& budget);

  std::vector<Accumulator*> accumulators() { return {&kernels_, &graphs_}; }
  // Call it once, after the scan.
  RunKernels finish(const report::Report& report);

 private:
  Grouping kernels_;
  Grouping graphs_;
};

RunKernels read_kernels(const report::Report& report, const Progress& progress = {});

}  // namespace warpglass::analysis
