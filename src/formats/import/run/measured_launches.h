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
  bool adds_up = false;  // over launches, though its name does not say so as CUPTI's do
};

// Writes the counters of one file's launches, and their sums by launch class.
class MeasuredLaunches {
 public:
  explicit MeasuredLaunches(RunBuilder& run) : run_(run) {}

  // `kernel` has no times. With a duration it gets a row in `kernels`, right after the launch before.
  void add(int64_t measurement, report::Kernels::Row kernel, int64_t duration_ns, std::span<const MetricValue> values);
  // For a file that has only the mean over some launches. If it is an estimate, `sampled` of them were measured.
  void add_mean(report::Kernels::Row kernel, int64_t launches, const MetricValue& mean,
                int64_t sampled = report::kNull);
  void finish();

 private:
  struct Sum {
    std::string unit;
    bool adds_up = false;
    double mean = 0;
    double total = 0;
    double weight = 0;
    int64_t covered = 0;    // the launches that the mean stands for
    int64_t estimated = 0;  // those of them that were not measured
  };
  struct LaunchClass {
    std::string name;
    int64_t device = kNull;
    int64_t launches = 0;
    std::map<std::string, Sum> sums;
  };

  LaunchClass& class_of(report::Kernels::Row& kernel);
  Sum& add_to(LaunchClass& group, const MetricValue& value, int64_t launches, int64_t duration_ns);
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
