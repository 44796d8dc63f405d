#include "formats/import/run/measured_launches.h"

#include "base/error.h"
#include "report/format.h"

namespace warpglass::importer {
namespace {

using namespace report;

constexpr size_t kMostSums = 2'000'000;

// A counter, rolled up over the GPU's units and no further.
bool adds_up(std::string_view metric) {
  return metric.ends_with(".sum") || metric.ends_with(".avg") || metric.ends_with(".min") || metric.ends_with(".max");
}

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

int64_t MeasuredLaunches::add(Kernels::Row kernel, int64_t duration_ns, std::span<const MetricValue> metrics) {
  run_.complete(kernel);
  const int64_t measurement = run_.new_measurement();
  const int64_t id = add_to_timeline(kernel, duration_ns, measurement);

  LaunchClass& group = classes_[kernel.class_];
  if (group.launches++ == 0) group = {std::string(kernel.name), kernel.device, 1};
  if (group.device != kernel.device) group.device = kNull;
  const auto weight = static_cast<double>(std::max<int64_t>(duration_ns, 1));
  for (const auto& [metric, unit, value] : metrics) {
    check_name_length(metric);
    run_.writer().add(LaunchMetrics::Row{id, kernel.name, kernel.class_, metric, unit, from_real(value), measurement});
    Sum& sum = group.sums[metric];
    if (sum.measured++ == 0 && ++sums_ > kMostSums) {
      throw Error("it is past the limit of {} metrics, counted once for each kind of launch", kMostSums);
    }
    sum.unit = unit;
    sum.total += value;
    sum.weighted += weight * value;
    sum.weight += weight;
  }
  return measurement;
}

void MeasuredLaunches::finish() {
  write_kernels();
  for (const auto& [launch_class, group] : classes_) {
    for (const auto& [metric, sum] : group.sums) {
      const bool plain = adds_up(metric) || sum.measured == 1;
      const double mean = plain ? sum.total / static_cast<double>(sum.measured) : sum.weighted / sum.weight;
      const bool all = sum.measured == group.launches;
      run_.writer().add(KernelMetrics::Row{group.name, launch_class, metric, sum.unit, from_real(mean),
                                           adds_up(metric) && all ? from_real(sum.total) : kNull,
                                           all ? from_real(0) : kNull, group.launches, sum.measured, group.device});
    }
  }
  if (now_ == 0) return;
  run_.input().starts_at_zero = true;
  run_.note("no_start_times", run_.input().path +
                                  " has durations but no start times, so its launches are laid end to end: wall time, "
                                  "idle time and overlap mean nothing");
}

}  // namespace warpglass::importer
