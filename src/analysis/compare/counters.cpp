#include "analysis/compare/counters.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/kernel/choose.h"
#include "analysis/kernel/view.h"
#include "metrics/names.h"

namespace warpglass::analysis::compare {
namespace {

using metrics::Catalog;
using report::Warning;

// How far two runs of one program are assumed to differ, beyond their error bars. docs/compare.md lists these.
constexpr double kCounterShare = 0.025;
constexpr double kSharePoints = 1;
constexpr double kStrayDramBytes = 256e3;
constexpr double kStrayNs = 1000;
constexpr double kErrorsInABar = 1.96;

// A kernel that hardly touches DRAM, or hardly runs, is measured mostly by what else goes on.
double stray_in(const metrics::Formula& formula, const Readings& readings) {
  const metrics::Value plain = formula.evaluate([&](const std::string& metric) { return readings.lookup(metric); });
  const auto effect = [&](std::string_view prefix, double amount) {
    const metrics::Value moved = formula.evaluate([&](const std::string& metric) {
      metrics::Value value = readings.lookup(metric);
      if (value.known() && metric.starts_with(prefix) && metric.ends_with(".sum")) value.number += amount;
      return value;
    });
    return plain.known() && moved.known() ? std::abs(moved.number - plain.number) : 0;
  };
  return effect("dram__bytes", kStrayDramBytes) + effect(metrics::kDuration, kStrayNs);
}

// The measured classes of some kernels in one run, those that take most time first.
class Classes {
 public:
  Classes(const RunKernels& run, std::span<const std::string> kernels, const Catalog& catalog) : run_(run) {
    for (const LaunchClass& group : run.classes) {
      if (std::ranges::count(kernels, group.name) == 0) continue;
      if (group.metrics.empty()) {
        is_partial_ = true;
      } else {
        readings_.emplace_back(run, group, catalog);
      }
    }
  }

  bool empty() const { return readings_.empty(); }
  Subject first() const { return {&run_, &readings_.front().group()}; }

  // What adds up weighs by launches, and rates and ratios by time.
  std::optional<CounterValue> read(const Counter& counter) const {
    CounterValue mean{{.estimated = is_partial_, .error = 0}};
    double sum = 0;
    double weights = 0;
    for (const Readings& readings : readings_) {
      const CounterValue one = read_class(readings, counter);
      mean.reading.estimated |= one.reading.estimated || !one.reading.value.known();
      if (!one.reading.value.known()) continue;
      const auto launches = static_cast<double>(readings.group().launches);
      const double weight = std::max(1.0, one.reading.total ? launches : readings.group().time_ns.value_or(launches));
      sum += weight * one.reading.value.number;
      weights += weight;
      std::optional<double>& error = mean.reading.error;
      error =
          error && one.reading.error ? std::optional(std::hypot(*error, weight * *one.reading.error)) : std::nullopt;
      mean.unit = one.unit;
      mean.stray += weight * one.stray;
    }
    if (weights == 0) return std::nullopt;
    mean.reading.value = metrics::Value::of(sum / weights);
    if (mean.reading.error) *mean.reading.error /= weights;
    mean.stray /= weights;
    return mean;
  }

 private:
  static CounterValue read_class(const Readings& readings, const Counter& counter) {
    if (counter.figure != nullptr) {
      return {readings.of(counter.figure->formula), counter.figure->unit, stray_in(counter.figure->formula, readings)};
    }
    MetricReading metric = readings.of_metric(counter.name);
    const metrics::NvprofName* old = readings.catalog().nvprof_name(counter.name);
    const metrics::Formula formula =
        old != nullptr && old->formula ? *old->formula : metrics::Formula::metric(counter.name);
    return {metric.reading, std::move(metric.unit), stray_in(formula, readings)};
  }

  const RunKernels& run_;
  std::vector<Readings> readings_;
  bool is_partial_ = false;
};

std::vector<Classes> classes_of(std::span<const Profile> profiles, const std::string& kernel, const Catalog& catalog) {
  std::vector<Classes> runs;
  for (const Profile& profile : profiles) {
    if (profile.counters && runs.emplace_back(*profile.counters, std::span(&kernel, 1), catalog).empty())
      runs.pop_back();
  }
  return runs;
}

// The mean over the runs that have the counter, each of which adds a sample.
Reading read_side(std::span<const Classes> runs, const Counter& counter, std::vector<Sample>& samples,
                  std::string& unit) {
  Reading mean{.error = 0};
  double sum = 0;
  for (const Classes& run : runs) {
    const std::optional<CounterValue> value = run.read(counter);
    if (!value) continue;
    samples.push_back(value->sample());
    unit = value->unit;
    sum += value->reading.value.number;
    mean.estimated |= value->reading.estimated;
    mean.error = mean.error && value->reading.error ? std::optional(std::hypot(*mean.error, *value->reading.error))
                                                    : std::nullopt;
  }
  if (samples.empty()) return {};
  mean.value = metrics::Value::of(sum / static_cast<double>(samples.size()));
  if (mean.error) *mean.error /= static_cast<double>(samples.size());
  return mean;
}

class Pairing {
 public:
  Pairing(const Sides& sides, const Catalog& catalog, std::span<const metrics::Section* const> sections)
      : sides_(sides), catalog_(catalog), sections_(sections) {}

  void add(const std::string& old_name, const std::string& name) {
    const std::vector<Classes> before = classes_of(sides_.before, old_name, catalog_);
    const std::vector<Classes> after = classes_of(sides_.after, name, catalog_);
    if (before.empty() || after.empty()) return;
    std::set<std::string> seen;
    const auto add_row = [&](const Counter& counter, const std::string& section, const std::string& label) {
      if (!seen.insert(counter.name).second) return;
      CounterRow row{name, old_name, section, counter.name, label};
      row.before = read_side(before, counter, row.samples_before, row.unit);
      row.after = read_side(after, counter, row.samples_after, row.unit);
      if (row.before.value.known() && row.after.value.known()) rows_.push_back(std::move(row));
    };
    for (const metrics::Section* section : sections_) {
      for (const metrics::Figure& figure : section->figures) add_row({figure.id, &figure}, section->name, figure.label);
    }
    const Subject own = after.back().first();
    for (const auto& names : {named_metrics(*own.run), other_metrics(*own.run, *own.group, catalog_)}) {
      for (const std::string& metric : names) add_row({metric}, "", metric);
    }
    for (const Classes& run : before) add_caveats(own, run.first());
    for (const Classes& run : after) add_caveats(run.first(), before.back().first());
  }

  CounterComparison finish() && {
    CounterComparison result{std::move(rows_)};
    for (const auto& [code, caveat] : caveats_) {
      const size_t others = caveat.kernels.size() - 1;
      result.warnings.push_back(
          {code, caveat.message + (others > 0 ? fmt::format(" Likewise for {} more.", others) : "")});
    }
    return result;
  }

 private:
  struct Caveat {
    std::string message;
    std::set<std::string_view> kernels;
  };

  // Those of `warpglass kernel --baseline`, each once. The GPUs' models are compared for the whole run.
  void add_caveats(Subject own, Subject baseline) {
    for (const Warning& warning : view_kernel(own, baseline, catalog_, {}).caveats) {
      if (warning.code == "gpu_differs") continue;
      Caveat& caveat = caveats_[warning.code];
      if (caveat.kernels.empty())
        caveat.message = fmt::format("counters of {}: {}", function_name(own.group->name), warning.message);
      caveat.kernels.insert(own.group->name);
    }
  }

  const Sides& sides_;
  const Catalog& catalog_;
  std::span<const metrics::Section* const> sections_;
  std::vector<CounterRow> rows_;
  std::map<std::string, Caveat> caveats_;
};

}  // namespace

Sample CounterValue::sample() const {
  const double value = reading.value.number;
  const double points = kSharePoints * (unit == "share" ? 0.01 : unit == "%" ? 1 : 0);
  const bool has_no_bar = !reading.error && reading.estimated;
  return {.value = value,
          .spread = reading.error.value_or(0) / kErrorsInABar,
          .allowance =
              has_no_bar ? std::numeric_limits<double>::infinity() : kCounterShare * std::abs(value) + stray + points};
}

std::optional<CounterValue> read_counter(const RunKernels& run, std::span<const std::string> kernels,
                                         const Counter& counter, const Catalog& catalog) {
  return Classes(run, kernels, catalog).read(counter);
}

CounterComparison pair_counters(const Sides& sides, std::span<const Matched> kernels, const Catalog& catalog,
                                std::span<const metrics::Section* const> sections) {
  Pairing pairing(sides, catalog, sections);
  for (const Matched& kernel : kernels) pairing.add(kernel.before.name, kernel.after.name);
  return std::move(pairing).finish();
}

}  // namespace warpglass::analysis::compare
