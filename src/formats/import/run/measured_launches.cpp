#include "formats/import/run/measured_launches.h"

#include "base/error.h"
#include "metrics/names.h"
#include "report/format.h"

namespace warpglass::importer {
namespace {

using namespace report;

constexpr size_t kMostSums = 2'000'000;

}  // namespace

void MeasuredLaunches::write_kernels() {
  if (kernels_.rows() > 0) run_.write(kernels_);
}

// Kernels are numbered as their frame is written, and these are in order, so the id is known beforehand.
int64_t MeasuredLaunches::add_to_timeline(Kernels::Row& kernel, int64_t duration_ns, int64_t measurement) {
  if (duration_ns < 0 || !run_.cover(now_, wrapping_add(now_, duration_ns))) return kNull;
  if (std::exchange(process_, kernel.process) != kernel.process || kernels_.full()) write_kernels();
  const int64_t id = run_.next_kernel_id() + static_cast<int64_t>(kernels_.rows());
  kernel.start_ns = now_;
  kernel.end_ns = now_ += duration_ns;
  kernel.measured = 1;
  kernels_.add(&kernel);
  run_.writer().add(Measurements::Row{.start_ns = kernel.start_ns,
                                      .end_ns = kernel.end_ns,
                                      .measurement = measurement,
                                      .kernel = id,
                                      .name = kernel.name,
                                      .class_ = kernel.class_,
                                      .process = kernel.process,
                                      .device = kernel.device,
                                      .correlation = kernel.correlation,
                                      .duration_ns = duration_ns});
  return id;
}

MeasuredLaunches::LaunchClass& MeasuredLaunches::class_of(Kernels::Row& kernel) {
  run_.complete(kernel);
  const auto [entry, is_new] = classes_.try_emplace(kernel.class_);
  LaunchClass& group = entry->second;
  if (is_new) group = {std::string(kernel.name), kernel.device};
  if (group.device != kernel.device) group.device = kNull;
  return group;
}

// In the mean of a rate or a ratio, launches weigh by their duration.
MeasuredLaunches::Sum& MeasuredLaunches::add_to(LaunchClass& group, const MetricValue& value, int64_t launches,
                                                int64_t duration_ns) {
  check_name_length(value.metric);
  Sum& sum = group.sums[value.metric];
  if (sum.covered == 0) {
    if (++sums_ > kMostSums)
      throw Error("it is past the limit of {} metrics, counted for each kind of launch", kMostSums);
    sum = {value.unit, value.adds_up || metrics::is_additive(value.metric)};
  }
  const auto weight = static_cast<double>(sum.adds_up || duration_ns <= 0 ? launches : duration_ns);
  sum.weight += weight;
  sum.mean += (value.value - sum.mean) * (weight / sum.weight);
  sum.total += value.value * static_cast<double>(launches);
  sum.covered = wrapping_add(sum.covered, launches);
  return sum;
}

void MeasuredLaunches::add(int64_t measurement, Kernels::Row kernel, int64_t duration_ns,
                           std::span<const MetricValue> values) {
  LaunchClass& group = class_of(kernel);
  ++group.launches;
  const int64_t id = add_to_timeline(kernel, duration_ns, measurement);
  for (const MetricValue& value : values) {
    add_to(group, value, 1, duration_ns);
    run_.writer().add(LaunchMetrics::Row{id, kernel.name, kernel.class_, value.metric, value.unit,
                                         from_real(value.value), measurement});
  }
}

void MeasuredLaunches::add_mean(Kernels::Row kernel, int64_t launches, const MetricValue& mean, int64_t sampled) {
  if (launches <= 0) return run_.count_unreadable();
  LaunchClass& group = class_of(kernel);
  Sum& sum = add_to(group, mean, launches, kNull);
  if (sampled > 0 && sampled < launches) sum.estimated = wrapping_add(sum.estimated, launches - sampled);
  group.launches = std::max(group.launches, sum.covered);
}

void MeasuredLaunches::finish() {
  write_kernels();
  for (const auto& [launch_class, group] : classes_) {
    for (const auto& [metric, sum] : group.sums) {
      const bool all = sum.covered == group.launches;
      run_.writer().add(KernelMetrics::Row{group.name, launch_class, metric, sum.unit, from_real(sum.mean),
                                           sum.adds_up && all ? from_real(sum.total) : kNull,
                                           all && sum.estimated == 0 ? from_real(0) : kNull, group.launches,
                                           wrapping_subtract(sum.covered, sum.estimated), group.device});
    }
  }
  if (now_ == 0) return;
  run_.input().starts_at_zero = true;
  run_.note("no_start_times", run_.input().path +
                                  " has durations but no start times, so its launches are laid end to end: wall time, "
                                  "idle time and overlap mean nothing");
}

}  // namespace warpglass::importer
