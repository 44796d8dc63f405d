#include "analysis/kernel/readings.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/kernel/computed_metrics.h"
#include "base/student.h"
#include "metrics/names.h"

namespace warpglass::analysis {

using metrics::Formula;
using metrics::Value;
using State = Value::State;

std::string_view Reading::status() const {
  switch (value.state) {
    case State::kKnown:
      return estimated ? "estimated" : "exact";
    case State::kUndefined:
      return "undefined";
    case State::kNotCollected:
      return "not_collected";
    default:
      return "unavailable";
  }
}

std::string MetricReading::remark() const {
  if (!unavailable.empty()) return name + " is unavailable: " + unavailable;
  return nvprof_name.empty() || formula.empty() ? "" : nvprof_name + " = " + formula;
}

Readings::Readings(const RunKernels& run, const LaunchClass& group, const metrics::Catalog& catalog)
    : run_(run), group_(group), catalog_(catalog), computed_(computed_metrics(run, group)) {}

Value Readings::lookup(const std::string& metric) const {
  if (const auto stored = group_.metrics.find(metric); stored != group_.metrics.end())
    return Value::of(stored->second.mean);
  if (computed_.contains(metric)) return Value::of(computed_.at(metric));
  // The measurement of a whole graph takes in the wait for its launch, so nothing that depends on time is kept.
  const bool is_timed = metric == metrics::kDuration || !metrics::is_additive(metric);
  const bool lacking =
      (group_.is_graph && is_timed) || metrics::is_computed(metric) || !run_.why_unavailable(metric, group_).empty();
  return Value::missing(lacking ? State::kUnavailable : State::kNotCollected);
}

Reading Readings::of(const Formula& formula) const {
  Used used;
  Reading reading{.value = formula.evaluate([&](const std::string& metric) {
    const auto stored = group_.metrics.find(metric);
    if (stored != group_.metrics.end()) used[metric] = &stored->second;
    return lookup(metric);
  })};
  if (!reading.value.known()) return reading;

  reading.error = 0;
  for (const auto& entry : used) {
    const Estimate& estimate = *entry.second;
    reading.estimated |= estimate.measured < std::max(estimate.launches, group_.launches);
    if (!estimate.error) reading.error.reset();
    if (!reading.error || estimate.error == 0) continue;
    const Value moved = formula.evaluate([&](const std::string& metric) {
      return metric == entry.first ? Value::of(estimate.mean + *estimate.error) : lookup(metric);
    });
    reading.error =
        moved.known() ? std::optional(*reading.error + std::abs(moved.number - reading.value.number)) : std::nullopt;
  }
  if (reading.error > 0 && !formula.is_additive()) {
    if (const std::optional<double> error = error_from_spread(formula, used, reading.value.number))
      reading.error = std::min(reading.error, error);
  }
  if (formula.is_additive() && !group_.launch) {
    reading.total = reading.value.number * static_cast<double>(group_.launches_estimated());
  }
  return reading;
}

// The interval is that of the launches' plain mean, widened by how far the estimate's own weights move it from there.
std::optional<double> Readings::error_from_spread(const Formula& formula, const Used& used, double value) const {
  const Estimate& first = *used.begin()->second;
  if (used.size() < 2 || first.samples.size() < 2 || std::ssize(first.samples) != first.measured) return std::nullopt;
  std::vector<double> values;
  for (const auto& sample : first.samples) {
    const Value of_launch = formula.evaluate([&](const std::string& metric) {
      const auto estimate = used.find(metric);
      if (estimate == used.end()) return lookup(metric);
      const auto own = estimate->second->samples.find(sample.first);
      return own == estimate->second->samples.end() ? Value::missing(State::kNotCollected) : Value::of(own->second);
    });
    if (!of_launch.known()) return std::nullopt;
    values.push_back(of_launch.number);
  }
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double each : values) squares += (each - mean) * (each - mean);
  const double unmeasured = 1 - count / static_cast<double>(first.launches);
  return t_quantile(count - 1) * std::sqrt(squares / (count - 1) / count * unmeasured) + std::abs(mean - value);
}

MetricReading Readings::of_metric(const std::string& name) const {
  const metrics::NvprofName* old = catalog_.nvprof_name(name);
  const auto stored = group_.metrics.find(name);
  const bool is_stored = stored != group_.metrics.end();
  MetricReading metric{
      .name = name,
      .reading = of(old != nullptr && old->formula && !is_stored ? *old->formula : Formula::metric(name))};
  if (old != nullptr) {
    metric.unit = old->unit;
    metric.nvprof_name = name;
    metric.formula = old->formula ? old->formula->text() : "";
    metric.unavailable = old->unavailable;
  } else if (metrics::looks_like_metric(name)) {
    metric.unit = metrics::unit_of(name);
    metric.nvprof_name = catalog_.nvprof_name_for(name);
    metric.formula = name;
  }
  if (is_stored) {
    metric.unit = stored->second.unit;
    metric.reading.total = stored->second.total;
  }
  if (metric.reading.value.known()) {
    metric.unavailable.clear();
    return metric;
  }
  if (metric.unavailable.empty()) metric.unavailable = run_.why_unavailable(name, group_);
  if (metric.unavailable.empty() && metric.reading.value.state == State::kUnavailable) {
    metric.unavailable = "this GPU does not count it";
  }
  if (!metric.unavailable.empty()) metric.reading.value.state = State::kUnavailable;
  return metric;
}

std::vector<std::string> named_metrics(const RunKernels& run) {
  std::vector<std::string> names;
  for (const report::RequestedMetrics::Row& row : run.requested) {
    if (row.by_name == 1 && std::ranges::count(names, row.metric) == 0) names.emplace_back(row.metric);
  }
  return names;
}

std::vector<std::string> other_metrics(const RunKernels& run, const LaunchClass& group,
                                       const metrics::Catalog& catalog) {
  std::set<std::string> served;
  const auto serve = [&](const Formula& formula) {
    for (std::string& input : formula.inputs()) served.insert(std::move(input));
  };
  for (const metrics::Section& section : catalog.sections()) {
    for (const metrics::Figure& figure : section.figures) serve(figure.formula);
  }
  for (const std::string& name : named_metrics(run)) {
    const metrics::NvprofName* old = catalog.nvprof_name(name);
    if (old != nullptr && old->formula) serve(*old->formula);
    served.insert(name);
  }
  std::vector<std::string> others;
  for (const auto& [name, estimate] : group.metrics) {
    if (!served.contains(name)) others.push_back(name);
  }
  return others;
}

}  // namespace warpglass::analysis
