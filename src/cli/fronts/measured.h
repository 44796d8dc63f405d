// The launches whose counters were measured, one by one, as nvprof and Nsight Compute print them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/kernel/readings.h"

namespace warpglass::fronts {

struct Launch {
  const analysis::LaunchClass* group = nullptr;
  size_t number = 0;  // among those measured
  int64_t process = report::kNull;
  int64_t device = report::kNull;
  int64_t context = report::kNull;
  int64_t stream = report::kNull;
  int64_t correlation = report::kNull;
  int64_t passes = report::kNull;
  std::vector<double> values;  // see MeasuredRun::value()
};
using Launches = std::vector<const Launch*>;

// One metric over the launches of a kernel.
struct Spread {
  double least = 0;
  double greatest = 0;
  double mean = 0;
  int64_t measured = 0;  // the first three mean nothing if this is 0
  int64_t launches = 0;  // that the mean stands for: more than `measured` if it is an estimate
};

class MeasuredRun {
 public:
  explicit MeasuredRun(const report::Report& report);
  MeasuredRun(const MeasuredRun&) = delete;
  MeasuredRun& operator=(const MeasuredRun&) = delete;

  // In the order in which they were measured.
  const Launches& launches() const { return launches_; }
  const analysis::RunKernels& kernels() const { return kernels_; }
  const metrics::Catalog& catalog() const { return catalog_; }
  std::string_view tag(std::string_view key) const;
  // The symbol, or else the name.
  const std::string& mangled_name(const Launch& launch) const;

  // A counter, one of nvprof's names, or what is worked out from the launch's configuration.
  metrics::Value value(const Launch& launch, const std::string& metric) const;
  // The counters and computed metrics that some launch has, in alphabetical order.
  std::vector<std::string> metric_names() const;
  // Empty unless no launch could have it.
  std::string why_unavailable(const std::string& metric) const;
  std::string unit_of(const std::string& metric) const;

  Spread spread(const Launches& launches, const std::string& metric) const;
  // How many launches these stand for: more than their number if they are a sample.
  int64_t stand_for(const Launches& launches) const;

  // Sentences for whoever reads the figures; each may be empty. The first starts with "Sampled:" if any is left out.
  std::string sampling_remark() const;
  std::string spreading_remark() const;
  bool is_sample() const { return stand_for(launches_) > std::ssize(launches_); }

 private:
  struct ClassFacts {
    analysis::Readings readings;
    std::string mangled_name;
    std::map<int64_t, int64_t> launches_by_device;
  };
  struct Stored {
    size_t index;
    std::string unit;
  };

  void read_launches();
  void join_timeline(const std::map<int64_t, Launch*>& by_kernel);
  void count_launches();
  std::map<const analysis::LaunchClass*, int64_t> weights_of(const Launches& launches) const;

  const report::Report& report_;
  metrics::Catalog catalog_;
  analysis::RunKernels kernels_;
  bool exact_;
  std::map<int64_t, Launch> by_measurement_;
  Launches launches_;
  std::map<std::string, Stored, std::less<>> stored_;
  std::map<const analysis::LaunchClass*, ClassFacts> classes_;
};

}  // namespace warpglass::fronts
