#include "formats/export/timeline/launch_counters.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "report/counter_tables.h"

namespace warpglass::exporter {
namespace {

using namespace report;

// The column of `launch_metrics` that refers to the event, and the value that it has there.
std::pair<size_t, int64_t> reference_to(const Event& event) {
  if (event.is<Kernels>() && event.value(Kernels::measured) > 0)
    return {LaunchMetrics::kernel, event.value(Kernels::id)};
  if (event.is<Measurements>() && event.value(Measurements::kernel) == kNull) {
    return {LaunchMetrics::measurement, event.value(Measurements::measurement)};
  }
  return {Table::kNoColumn, kNull};
}

}  // namespace

LaunchCounters::LaunchCounters(const Job& job) : job_(job), frames_(frames_of(job, LaunchMetrics::kTable)) {}

void LaunchCounters::for_each(const Event& event, const std::function<void(std::string_view, double)>& visit) {
  const auto [column, id] = reference_to(event);
  if (id == kNull) return;
  for (const FrameInfo* info : frames_) {
    if (id < info->bounds[column].min || id > info->bounds[column].max) continue;
    if (std::exchange(held_info_, info) != info) held_ = job_.report.read(*info);
    if (!held_) continue;
    const ColumnView ids = held_->column(column);
    for (size_t index = 0; index < held_->rows; ++index) {
      if (ids[index] != id) continue;
      const LaunchMetrics::Row row = held_->row<LaunchMetrics>(index);
      if (row.value == kNull || !std::isfinite(to_real(row.value))) continue;
      visit(row.unit.empty() ? std::string(row.metric) : fmt::format("{} ({})", row.metric, row.unit),
            to_real(row.value));
    }
  }
}

}  // namespace warpglass::exporter
