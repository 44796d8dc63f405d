#pragma once

#include <map>
#include <string>
#include <vector>

#include "metrics/plan.h"
#include "report/writer.h"
#include "survey/durations.h"

namespace warpglass::record {

// The metrics that a report stores: the plan's counters, then those of nvprof's names that are computed from them.
class MetricColumns {
 public:
  struct Column {
    std::string name;
    std::string unit;
    bool additive;
  };

  explicit MetricColumns(const metrics::Plan& plan);

  const std::vector<Column>& all() const { return columns_; }
  size_t counters() const { return index_.size(); }
  size_t duration() const { return duration_; }

  // From values for the counters, NaN where there is none, to values for all columns.
  std::vector<double> derive(std::vector<double> values) const;

 private:
  std::vector<Column> columns_;
  std::vector<metrics::Named> derived_;
  std::map<std::string, size_t, std::less<>> index_;
  size_t duration_ = 0;
};

// All launches of one class in one report, and the values of those that were measured.
struct ClassSamples {
  struct Sample {
    int64_t process;
    uint64_t ordinal;
    double duration_ns;  // in the timeline
    bool traced;         // or else that duration was taken with the counters on
    std::vector<double> values;
  };

  std::string name;
  int64_t device = report::kNull;
  survey::Durations durations;
  std::map<int64_t, double> launches_by_process;
  std::vector<Sample> samples;
};

// Writes `kernel_metrics`, for classes by their number. Only launches `drawn_at_random` give an error bar.
void write_estimates(const std::map<int64_t, ClassSamples>& classes, const MetricColumns& columns, bool drawn_at_random,
                     report::Writer& writer);

}  // namespace warpglass::record
