#include "analysis/kernel/counter_rows.h"

#include <algorithm>

#include "base/error.h"
#include "metrics/names.h"

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr size_t kMostEstimates = 2'000'000;
constexpr int64_t kMostLaunches = int64_t{1} << 40;  // so that no sum of them overflows

// A weighted mean of several files' estimates, whose errors are independent.
class Combined {
 public:
  void add(const KernelMetrics::Row& row, double mean, std::optional<double> file_time) {
    const int64_t launches = std::clamp<int64_t>(row.launches, 1, kMostLaunches);
    const auto count = static_cast<double>(launches);
    const std::optional<double> total = stored_real(row.total);
    const std::optional<double> error = stored_real(row.error);
    const double weight = total || file_time.value_or(0) <= 0 ? count : *file_time;
    if (weight_ == 0) sum_ = {.unit = std::string(row.unit), .total = 0, .error = 0};
    weight_ += weight;
    sum_.mean += (mean - sum_.mean) * (weight / weight_);
    sum_.total = total && sum_.total ? std::optional(*sum_.total + *total) : std::nullopt;
    sum_.error =
        error && sum_.error ? std::optional(std::hypot(*sum_.error, total ? *error : *error * weight)) : std::nullopt;
    sum_.launches += launches;
    sum_.measured += std::clamp<int64_t>(row.measured, 1, launches);
  }

  Estimate result() const {
    Estimate estimate = sum_;
    if (estimate.error) *estimate.error /= weight_;
    return estimate;
  }

 private:
  Estimate sum_;
  double weight_ = 0;
};

// The time that each class took in each file, by which its rates and ratios weigh.
std::map<std::pair<size_t, int64_t>, std::optional<double>> times_by_file(const Report& report) {
  std::map<std::pair<size_t, int64_t>, std::optional<double>> times;
  if (report.files().size() == 1) return times;
  for_each_row<KernelMetrics>(report, [&](const KernelMetrics::Row& row, size_t file) {
    if (row.metric == metrics::kDuration) times[{file, row.class_}] = stored_real(row.total);
  });
  return times;
}

}  // namespace

bool has_counters(const Report& report) { return !report.frames(KernelMetrics::kTable).empty(); }

bool has_named_metrics(const Report& report) {
  return has_counters(report) &&
         std::ranges::count(report.rows<RequestedMetrics>(), 1, &RequestedMetrics::Row::by_name) > 0;
}

LaunchClass& class_in(Classes& classes, int64_t id, std::string_view name) {
  const auto [found, added] = classes.try_emplace({id, std::string(name)});
  if (added) found->second = {.name = std::string(name), .id = id, .is_graph = is_graph_name(name)};
  return found->second;
}

void add_estimates(const Report& report, Classes& classes) {
  auto times = times_by_file(report);
  std::map<std::pair<LaunchClass*, std::string>, Combined> combined;
  for_each_row<KernelMetrics>(report, [&](const KernelMetrics::Row& row, size_t file) {
    const std::optional<double> mean = stored_real(row.mean);
    if (!mean) return;
    LaunchClass& group = class_in(classes, row.class_, row.name);
    if (row.device != kNull) group.shape.device = row.device;
    combined[{&group, std::string(row.metric)}].add(row, *mean, times[{file, row.class_}]);
    if (combined.size() > kMostEstimates) {
      throw Error("the report is past the limit of {} metrics, counted once for each launch class", kMostEstimates);
    }
  });
  for (const auto& [key, sum] : combined) key.first->metrics[key.second] = sum.result();

  for_each_row<Measurements>(report, [&](const Measurements::Row& row, size_t /*file*/) {
    const auto found = classes.find({row.class_, std::string(row.name)});
    if (found == classes.end()) return;
    found->second.conditions.add(row);
    found->second.shape.process = row.process;
  });
}

void add_samples(const Report& report, std::vector<LaunchClass>& classes) {
  constexpr int64_t kMostEach = 256;
  std::map<std::tuple<int64_t, std::string_view, std::string_view>, Estimate*> wanted;
  for (LaunchClass& group : classes) {
    for (auto& [metric, estimate] : group.metrics) {
      if (estimate.error && estimate.measured < std::min(estimate.launches, kMostEach))
        wanted[{group.id, group.name, metric}] = &estimate;
    }
  }
  if (wanted.empty()) return;
  size_t held = 0;
  for_each_row<LaunchMetrics>(report, [&](const LaunchMetrics::Row& row, size_t /*file*/) {
    const auto found = wanted.find({row.class_, row.name, row.metric});
    const std::optional<double> value = stored_real(row.value);
    if (found != wanted.end() && value && ++held <= kMostEstimates) found->second->samples[row.measurement] = *value;
  });
}

}  // namespace warpglass::analysis
