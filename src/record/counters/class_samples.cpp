#include "record/counters/class_samples.h"

#include <algorithm>
#include <cmath>

#include "report/counter_tables.h"
#include "spool/measuring.h"
#include "survey/estimator.h"

namespace warpglass::record {
namespace {

using report::from_real;
using report::kNull;

// Short kernels show how much the counters add to a duration on this GPU.
std::optional<double> added_by_counters(const std::map<int64_t, ClassSamples>& classes) {
  constexpr double kShortNs = 20'000;
  constexpr double kMostNs = 3000;
  std::vector<double> excesses;
  for (const auto& [number, of] : classes) {
    const double typical = of.durations.median();
    if (typical > kShortNs || of.durations.count() < 3.0 * static_cast<double>(of.samples.size())) continue;
    for (const ClassSamples::Sample& sample : of.samples) {
      if (!sample.traced) excesses.push_back(sample.duration_ns - typical);
    }
  }
  if (excesses.empty()) return std::nullopt;
  std::ranges::sort(excesses);
  return std::clamp(excesses[excesses.size() / 2], 0.0, kMostNs);
}

class ClassEstimates {
 public:
  ClassEstimates(const ClassSamples& of, const MetricColumns& columns, std::optional<double> added_ns)
      : of_(of), columns_(columns), added_ns_(added_ns) {}

  // Nothing if no sample has the metric.
  std::optional<report::KernelMetrics::Row> row_for(size_t column) {
    std::vector<size_t> having;
    std::vector<double> values;
    std::vector<double> weights;
    for (size_t i = 0; i < of_.samples.size(); ++i) {
      const std::vector<double>& all = of_.samples[i].values;
      if (!std::isfinite(all[column])) continue;
      having.push_back(i);
      values.push_back(all[column]);
      weights.push_back(all[columns_.duration()] > 0 ? all[columns_.duration()] : of_.samples[i].duration_ns);
    }
    if (having.empty()) return std::nullopt;
    const MetricColumns::Column& metric = columns_.all()[column];
    const survey::Estimator& estimator = estimator_for(having);
    const survey::Estimate estimate = metric.additive ? estimator.total(values) : estimator.mean(values, weights);
    const double launches = std::max(of_.durations.count(), static_cast<double>(having.size()));
    return report::KernelMetrics::Row{.name = of_.name,
                                      .metric = metric.name,
                                      .unit = metric.unit,
                                      .mean = from_real(metric.additive ? estimate.value / launches : estimate.value),
                                      .total = metric.additive ? from_real(estimate.value) : kNull,
                                      .error = estimate.error ? from_real(*estimate.error) : kNull,
                                      .launches = std::llround(launches),
                                      .measured = std::ssize(having),
                                      .device = of_.device};
  }

 private:
  // Most metrics were measured on the same launches.
  const survey::Estimator& estimator_for(const std::vector<size_t>& having) {
    if (const auto found = estimators_.find(having); found != estimators_.end()) return found->second;
    std::vector<survey::Sample> samples;
    for (const size_t i : having) {
      const ClassSamples::Sample& sample = of_.samples[i];
      const auto launches = of_.launches_by_process.find(sample.process);
      const double position = (static_cast<double>(sample.ordinal) + 0.5) /
                              (launches == of_.launches_by_process.end() ? 1 : launches->second);
      const double added = sample.traced ? 0 : added_ns_.value_or(survey::kUsualAddedByCountersNs);
      samples.push_back({std::min(position, 1.0), std::max(sample.duration_ns - added, 1.0), added_ns_ ? 0 : added});
    }
    return estimators_.try_emplace(having, of_.durations, std::move(samples)).first->second;
  }

  const ClassSamples& of_;
  const MetricColumns& columns_;
  std::optional<double> added_ns_;
  std::map<std::vector<size_t>, survey::Estimator> estimators_;
};

}  // namespace

MetricColumns::MetricColumns(const metrics::Plan& plan) {
  for (const metrics::Counter& counter : plan.counters) {
    if (counter.name == spool::kDurationCounter) duration_ = columns_.size();
    index_[counter.name] = columns_.size();
    columns_.push_back({counter.name, counter.unit, counter.additive});
  }
  for (const metrics::Named& named : plan.named) {
    if (index_.contains(named.name) || !named.unavailable.empty()) continue;
    columns_.push_back({named.name, named.unit, named.additive});
    derived_.push_back(named);
  }
}

std::vector<double> MetricColumns::derive(std::vector<double> values) const {
  values.resize(counters(), NAN);
  const auto value_of = [&](std::string_view counter) -> std::optional<double> {
    const auto found = index_.find(counter);
    if (found == index_.end() || !std::isfinite(values[found->second])) return std::nullopt;
    return values[found->second];
  };
  for (const metrics::Named& named : derived_) values.push_back(named.evaluate(value_of).value_or(NAN));
  return values;
}

void write_estimates(const std::map<int64_t, ClassSamples>& classes, const MetricColumns& columns, bool drawn_at_random,
                     report::Writer& writer) {
  const std::optional<double> added_ns = added_by_counters(classes);
  for (const auto& [number, of] : classes) {
    if (of.samples.empty()) continue;
    ClassEstimates estimates(of, columns, added_ns);
    std::vector<double> means;
    for (size_t column = 0; column < columns.all().size(); ++column) {
      if (column == columns.counters()) means = columns.derive(means);
      std::optional<report::KernelMetrics::Row> row = estimates.row_for(column);
      if (column < columns.counters()) means.push_back(row ? report::to_real(row->mean) : NAN);
      if (!row) continue;
      // A ratio of counters is the ratio of their sums.
      if (row->total == kNull && std::isfinite(means[column])) row->mean = from_real(means[column]);
      if (!drawn_at_random && row->measured < row->launches) row->error = kNull;
      row->class_ = number;
      writer.add(*row);
    }
  }
}

}  // namespace warpglass::record
