#include "analysis/kernel/run_kernels.h"

#include <algorithm>
#include <array>

#include "analysis/group_key.h"
#include "analysis/kernel/counter_rows.h"
#include "analysis/peak_memory.h"
#include "metrics/names.h"

namespace warpglass::analysis {
namespace {

using namespace report;

using ShapePart = std::pair<Kernels::Position, int64_t Kernels::Row::*>;
constexpr auto kShape = std::to_array<ShapePart>({{Kernels::class_, &Kernels::Row::class_},
                                                  {Kernels::device, &Kernels::Row::device},
                                                  {Kernels::grid_x, &Kernels::Row::grid_x},
                                                  {Kernels::grid_y, &Kernels::Row::grid_y},
                                                  {Kernels::grid_z, &Kernels::Row::grid_z},
                                                  {Kernels::block_x, &Kernels::Row::block_x},
                                                  {Kernels::block_y, &Kernels::Row::block_y},
                                                  {Kernels::block_z, &Kernels::Row::block_z},
                                                  {Kernels::registers, &Kernels::Row::registers},
                                                  {Kernels::shared_bytes, &Kernels::Row::shared_bytes},
                                                  {Kernels::dynamic_shared_bytes, &Kernels::Row::dynamic_shared_bytes},
                                                  {Kernels::shared_config_bytes, &Kernels::Row::shared_config_bytes},
                                                  {Kernels::local_bytes, &Kernels::Row::local_bytes}});

GroupBy by_shape() {
  GroupBy by{&Kernels::kTable, {Kernels::name}};
  for (const auto& [position, field] : kShape) by.keys.push_back(position);
  return by;
}

int64_t integer_in(const Cell& cell) { return std::holds_alternative<int64_t>(cell) ? std::get<int64_t>(cell) : kNull; }

void add_launches(const Moments& durations, LaunchClass& group) {
  group.launches += durations.count;
  group.time_ns = group.time_ns.value_or(0) + static_cast<double>(durations.total);
}

// A class that ran on several devices takes the shape that it had for the longest time, which comes first.
void add_kernels(const Grouping::Row& row, Classes& classes) {
  const std::vector<Cell> key = decode_key(row.key);
  const auto* name = std::get_if<std::string_view>(key.data());
  LaunchClass& group = class_in(classes, integer_in(key[1]), name == nullptr ? "" : *name);
  for (size_t i = 0; i < kShape.size() && group.launches == 0; ++i)
    group.shape.*kShape[i].second = integer_in(key[i + 1]);
  add_launches(row.moments, group);
}

// Returns the time that no kernel accounts for.
double add_graphs(std::span<const Grouping::Row> rows, Classes& classes) {
  std::map<std::pair<int64_t, std::string>, LaunchClass*> measured;
  for (auto& [key, group] : classes) {
    if (group.is_graph) measured[{group.shape.process, group.name}] = &group;
  }
  double time_ns = 0;
  for (const Grouping::Row& row : rows) {
    const std::vector<Cell> key = decode_key(row.key);
    const auto found = measured.find({integer_in(key[2]), graph_name(integer_in(key[0]))});
    if (found != measured.end()) add_launches(row.moments, *found->second);
    if (integer_in(key[1]) == kNull) time_ns += static_cast<double>(row.moments.total);
  }
  return time_ns;
}

double time_taken(const LaunchClass& group) {
  const auto duration = group.metrics.find(metrics::kDuration);
  return group.time_ns.value_or(duration == group.metrics.end() ? 0 : duration->second.total.value_or(0));
}

}  // namespace

std::optional<double> RunKernels::share_of(const LaunchClass& group) const {
  return group.time_ns && gpu_time_ns > 0 ? std::optional(std::min(1.0, *group.time_ns / gpu_time_ns)) : std::nullopt;
}

std::optional<double> RunKernels::coverage() const {
  if (gpu_time_ns <= 0) return std::nullopt;
  double covered = 0;
  for (const LaunchClass& group : classes) {
    const auto estimated = static_cast<double>(std::min(group.launches_estimated(), group.launches));
    if (estimated > 0) covered += share_of(group).value_or(0) * estimated / static_cast<double>(group.launches);
  }
  return std::min(1.0, covered);
}

std::string_view RunKernels::why_unavailable(std::string_view metric, const LaunchClass& group) const {
  for (const RequestedMetrics::Row& row : requested) {
    const bool concerned = row.device == kNull || group.shape.device == kNull || row.device == group.shape.device;
    if (row.metric == metric && concerned && !row.unavailable.empty()) return row.unavailable;
  }
  return {};
}

KernelGatherer::KernelGatherer(size_t key_bytes, MedianBudget& budget)
    : kernels_(by_shape(), key_bytes, budget),
      graphs_({&GraphLaunches::kTable, {GraphLaunches::graph, GraphLaunches::nodes, GraphLaunches::process}}, key_bytes,
              budget) {}

RunKernels KernelGatherer::finish(const Report& report) {
  RunKernels run{.requested = report.rows<RequestedMetrics>(), .has_counters = has_counters(report)};
  for (const Devices::Row& device : report.rows<Devices>()) run.devices[device.device] = device;

  Classes classes;
  for (const Grouping::Row& row : kernels_.take_rows(0)) add_kernels(row, classes);
  add_estimates(report, classes);
  run.gpu_time_ns = static_cast<double>(kernels_.outer_total()) + add_graphs(graphs_.take_rows(0), classes);
  for (auto& [key, group] : classes) {
    if (!group.time_ns) group.launches = group.launches_estimated();
    run.classes.push_back(std::move(group));
  }
  std::ranges::stable_sort(run.classes, std::greater(), time_taken);
  return run;
}

RunKernels read_kernels(const Report& report, const Progress& progress) {
  constexpr size_t kKeyBytes = size_t{48} << 20;
  constexpr size_t kMedianBytes = size_t{16} << 20;
  MedianBudget budget(kMedianBytes);
  KernelGatherer gatherer(kKeyBytes, budget);
  scan(report, {}, gatherer.accumulators(), progress);
  RunKernels run = gatherer.finish(report);
  add_samples(report, run.classes);
  for (const auto& [device, bytes] : peak_memory(report, {}).by_device)
    run.memory_used[device] = static_cast<double>(bytes);
  return run;
}

}  // namespace warpglass::analysis
