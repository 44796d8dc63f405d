// The values of formulas and metrics for one launch class.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/kernel/run_kernels.h"
#include "metrics/catalog.h"

namespace warpglass::analysis {

struct Reading {
  metrics::Value value = metrics::Value::missing(metrics::Value::State::kNotCollected);  // for one launch
  bool estimated = false;                                                                // from some of the launches
  std::optional<double> error;  // 95% half-width; nothing from one sample
  std::optional<double> total;  // over all launches, if it adds up

  std::optional<double> number() const { return value.known() ? std::optional(value.number) : std::nullopt; }
  // "exact", "estimated", "undefined", "not_collected" or "unavailable".
  std::string_view status() const;
};

// A metric by CUPTI's name or by nvprof's.
struct MetricReading {
  std::string name;
  std::string unit;
  std::string nvprof_name;  // may be `name`, or empty
  std::string formula;      // in CUPTI's names; may be `name`, or empty
  std::string unavailable;  // the reason
  Reading reading;

  // A sentence that gives its other name, or why it is unavailable. May be empty.
  std::string remark() const;
};

class Readings {
 public:
  Readings(const RunKernels& run, const LaunchClass& group, const metrics::Catalog& catalog);

  // The error is the sum of what each metric's error would change, which is safe whatever their correlation. In a
  // ratio those mostly cancel, so there it is taken from the ratio's spread over the measured launches if that is less.
  Reading of(const metrics::Formula& formula) const;
  Reading of_figure(std::string_view id) const { return of(catalog_.figure(id)->formula); }
  MetricReading of_metric(const std::string& name) const;
  metrics::Value lookup(const std::string& metric) const;

  const LaunchClass& group() const { return group_; }
  const metrics::Catalog& catalog() const { return catalog_; }

 private:
  using Used = std::map<std::string, const Estimate*>;
  std::optional<double> error_from_spread(const metrics::Formula& formula, const Used& used, double value) const;

  const RunKernels& run_;
  const LaunchClass& group_;
  const metrics::Catalog& catalog_;
  std::map<std::string, double> computed_;
};

// The metrics that were asked for by name.
std::vector<std::string> named_metrics(const RunKernels& run);

// The class's metrics that serve neither a section nor a name that was asked for, such as imported ones.
std::vector<std::string> other_metrics(const RunKernels& run, const LaunchClass& group,
                                       const metrics::Catalog& catalog);

}  // namespace warpglass::analysis
