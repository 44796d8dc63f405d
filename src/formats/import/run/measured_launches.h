#pragma once

#include <map>
#include <span>
#include <string>

#include "formats/import/run/run_builder.h"
#include "report/counter_tables.h"

namespace warpglass::importer {

struct MetricValue {
  std::string metric;
  std::string unit;
  double value;
};

// Writes the counters of one file's launches, and their sums by launch class.
class MeasuredLaunches {
 public:
  explicit MeasuredLaunches(RunBuilder& run) : run_(run) {}

  // `kernel` has no times. With a duration it gets a row in `kernels`, right after the launch before. Each metric
  // must come once. Returns the measurement's id.
  int64_t add(report::Kernels::Row kernel, int64_t duration_ns, std::span<const MetricValue> metrics);
  void finish();

 private:
  struct Sum {
    std::string unit;
    double total = 0;
    double weighted = 0;
    double weight = 0;
    int64_t measured = 0;
  };
  struct LaunchClass {
    std::string name;
    int64_t device = kNull;
    int64_t launches = 0;
    std::map<std::string, Sum> sums;
  };

  int64_t add_to_timeline(report::Kernels::Row& kernel, int64_t duration_ns, int64_t measurement);
  void write_kernels();

  RunBuilder& run_;
  report::FrameBuilder kernels_{report::Kernels::kTable};
  int64_t process_ = kNull;  // of those in `kernels_`
  int64_t now_ = 0;
  std::map<int64_t, LaunchClass> classes_;
  size_t sums_ = 0;
};

}  // namespace warpglass::importer
