#include "analysis/cpu/stack_totals.h"

#include <algorithm>

#include "analysis/recorded_time.h"
#include "report/cpu_tables.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using Of = StackTotals::Of;

std::span<const Table* const> tables_of(Of of) {
  static constexpr std::array kSamples = {&CpuSamples::kTable};
  static constexpr std::array kRanges = {&Ranges::kTable};
  if (of == Of::kGpuWork) return kGpuWorkTables;
  return of == Of::kCpuSamples ? kSamples : kRanges;
}

bool counts(Of of, const Frame& frame, size_t shape) {
  if (of == Of::kWaits) return frame.text(frame.values[Ranges::kind][shape]) == "os";
  return of == Of::kCpuSamples || is_distinct_gpu_work(frame, shape);
}

}  // namespace

bool is_distinct_gpu_work(const Frame& frame, size_t shape) {
  return frame.table->id != GraphLaunches::kTable.id || frame.values[GraphLaunches::nodes][shape] == kNull;
}

bool StackTotals::recorded(const Report& report, Of of) {
  return std::ranges::any_of(tables_of(of), [&](const Table* table) {
    return std::ranges::any_of(report.frames(*table),
                               [&](const FrameInfo& info) { return info.bounds[table->find("stack")].min != kNull; });
  });
}

std::optional<ColumnSet> StackTotals::wants(const FrameInfo& info) const {
  const Table& table = *info.table;
  if (std::ranges::count(tables_of(of_), table.id, &Table::id) == 0) return std::nullopt;
  ColumnSet wanted = time_columns(table);
  for (const char* name : {"stack", "cpu_ns", "name", "direction", "kind", "nodes"})
    wanted |= column_named(table, name);
  return wanted;
}

Accumulator::Commit StackTotals::prepare(const FrameInfo& info, std::shared_ptr<const Frame> frame) {
  const Table& table = *info.table;
  const ColumnView stacks = frame->column(table.find("stack"));
  const ColumnView starts = frame->column(table.find("start_ns"));
  const ColumnView ends = frame->column(table.find(of_ == Of::kCpuSamples ? "cpu_ns" : "end_ns"));
  std::map<std::pair<int64_t, uint32_t>, Sum> by_shape;
  for (size_t row = 0; row < frame->rows; ++row) {
    const int64_t ns = of_ == Of::kCpuSamples ? ends[row] : ends[row] - starts[row];
    if (ns >= 0) by_shape[{stacks[row], frame->shapes[row]}].add({1, ns});
  }
  return [this, frame, by_shape = std::move(by_shape)] {
    const EventNames names(*frame->table);
    for (const auto& [key, sum] : by_shape) {
      if (!counts(of_, *frame, key.second)) continue;
      sums_[{key.first, std::string(of_ == Of::kGpuWork ? names.of(*frame, key.second) : "")}].add(sum);
    }
  };
}

}  // namespace warpglass::analysis
