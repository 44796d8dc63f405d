#include "analysis/cpu/idle_causes.h"

#include <algorithm>
#include <utility>

#include "analysis/cpu/stack_totals.h"
#include "base/cuda_calls.h"
#include "report/cpu_tables.h"
#include "report/derived.h"

namespace warpglass::analysis {
namespace {

using namespace report;

// No process or thread has this number.
constexpr int64_t kAll = -1;

bool is_gpu_work(const Table& table) { return std::ranges::count(kGpuWorkTables, table.id, &Table::id) > 0; }

}  // namespace

IdleCauses::IdleCauses(const Report& report, const Filter& filter, const RecordedTime& time, const Progress& progress)
    : range_(filter.range), time_(time) {
  const Filter wide{.time = filter.time, .devices = filter.devices, .processes = filter.processes};
  find_active_spans(report, wide);
  scan(report, wide, std::array<Accumulator*, 1>{this}, progress);
  follow_until(Span().end);
  for (auto& [process, gpu] : gpus_) settle(advanced(process, time.wall().end), kAll);
}

void IdleCauses::find_active_spans(const Report& report, const Filter& filter) {
  gpus_[kAll];
  for (const Table* table : kGpuWorkTables) {
    for (const FrameInfo& info : report.frames(*table)) {
      if (!Filter{.devices = filter.devices, .processes = filter.processes}.may_match(info)) continue;
      for (const int64_t process : {kAll, info.bounds[table->find("process")].min})
        gpus_[process].active = gpus_[process].active.joined(span_of(info));
    }
  }
}

Total IdleCauses::idle_ns() const {
  Total total = 0;
  for (const auto& [process, gpu] : gpus_) total += process == kAll ? 0 : gpu.idle_ns;
  return total;
}

std::optional<ColumnSet> IdleCauses::wants(const FrameInfo& info) const {
  const Table& table = *info.table;
  ColumnSet wanted = time_columns(table) | column_named(table, "process") | column_named(table, "thread");
  if (is_gpu_work(table)) return wanted | column_named(table, "nodes");
  if (table.id == Overhead::kTable.id) return wanted | columns({Overhead::blocking});
  if (table.id == ApiCalls::kTable.id) return wanted | columns({ApiCalls::name});
  wanted |= column_named(table, "stack") | column_named(table, "range_path");
  if (table.id == CpuSamples::kTable.id) return wanted | columns({CpuSamples::cpu_ns});
  if (table.id == Ranges::kTable.id) return wanted | columns({Ranges::kind});
  return std::nullopt;
}

bool IdleCauses::keeps(const Frame& frame, size_t shape) const {
  const Table& table = *frame.table;
  const auto text = [&](size_t position) { return frame.text(frame.values[position][shape]); };
  if (is_gpu_work(table)) return is_distinct_gpu_work(frame, shape);
  if (table.id == Overhead::kTable.id) return frame.values[Overhead::blocking][shape] == 1;
  if (table.id == ApiCalls::kTable.id) return gives_gpu_work(text(ApiCalls::name));
  if (table.id == Ranges::kTable.id && text(Ranges::kind) != "os") return false;
  return range_.empty() || std::ranges::any_of(split_range_path(text(table.find("range_path"))),
                                               [&](std::string_view name) { return range_.matches(name); });
}

std::vector<IdleCauses::Edge> IdleCauses::edges_of(const Frame& frame) const {
  const Table& table = *frame.table;
  std::vector<uint8_t> kept(frame.shape_count);
  for (size_t shape = 0; shape < kept.size(); ++shape) kept[shape] = keeps(frame, shape) ? 1 : 0;
  const bool samples = table.id == CpuSamples::kTable.id;
  const bool waits = table.id == Ranges::kTable.id;
  const auto column = [&](bool present, std::string_view name) {
    return frame.column(table.find(present ? name : "start_ns"));
  };
  const ColumnView starts = column(true, "start_ns");
  const ColumnView processes = column(true, "process");
  const ColumnView ends = column(!samples, "end_ns");
  const ColumnView threads = column(!is_gpu_work(table), "thread");
  const ColumnView stacks = column(samples || waits, "stack");
  const ColumnView weights = column(samples, "cpu_ns");
  std::vector<Edge> edges;
  for (size_t row = 0; row < frame.rows; ++row) {
    if (kept[frame.shapes[row]] == 0) continue;
    const auto add = [&](int64_t time, Edge::Kind kind) {
      edges.push_back({time, kind, processes[row], threads[row], stacks[row], weights[row]});
    };
    if (samples || table.id == ApiCalls::kTable.id) {
      add(ends[row], samples ? Edge::kSample : Edge::kLaunch);
    } else {
      add(starts[row], waits ? Edge::kWaitBegins : Edge::kBusy);
      add(ends[row], waits ? Edge::kWaitEnds : Edge::kNotBusy);
    }
  }
  return edges;
}

Accumulator::Commit IdleCauses::prepare(const FrameInfo& info, std::shared_ptr<const Frame> frame) {
  return [this, watermark = span_of(info).start, edges = edges_of(*frame)] {
    follow_until(watermark);
    for (const Edge& edge : edges) edges_.push(edge);
  };
}

void IdleCauses::follow_until(int64_t time) {
  for (; !edges_.empty() && edges_.top().time < time; edges_.pop()) follow(edges_.top());
}

IdleCauses::Gpu& IdleCauses::advanced(int64_t process, int64_t time) {
  const auto own = gpus_.find(process);
  Gpu& gpu = own != gpus_.end() ? own->second : gpus_[kAll];
  const int64_t start = std::max(std::exchange(gpu.counted_until, std::max(time, gpu.counted_until)), gpu.active.start);
  const int64_t end = std::min(time, gpu.active.end);
  if (gpu.busy == 0 && start < end) gpu.idle_ns += time_.part_of(start, end);
  return gpu;
}

void IdleCauses::follow(const Edge& edge) {
  Gpu& gpu = advanced(edge.process, edge.time);
  const bool has_own = &gpu != &gpus_[kAll];
  const std::pair thread(edge.process, edge.thread);
  if (edge.kind == Edge::kBusy || edge.kind == Edge::kNotBusy) {
    if (!has_own) return;
    for (Gpu* changed : {&gpu, &advanced(kAll, edge.time)}) changed->busy += edge.kind == Edge::kBusy ? 1 : -1;
  } else if (edge.kind == Edge::kLaunch) {
    if (has_own) settle(gpu, edge.thread);
  } else if (edge.kind == Edge::kWaitBegins) {
    if (has_own) idle_at_wait_.try_emplace(thread, gpu.idle_ns);
  } else if (edge.kind == Edge::kWaitEnds) {
    const auto began = idle_at_wait_.extract(thread);
    const int64_t idle = began.empty() ? 0 : gpu.idle_ns - std::max(began.mapped(), gpu.idle_at_launch);
    if (idle > 0) gpu.pending[edge.thread][{false, true, edge.stack}] += idle;
  } else if (gpu.busy == 0 && gpu.active.overlaps(edge.time, edge.time) && edge.ns > 0 &&
             !idle_at_wait_.contains(thread)) {  // a call that keeps the kernel busy is counted as a wait already
    gpu.pending[has_own ? edge.thread : Span().end][{false, false, edge.stack}] += edge.ns;
  }
}

void IdleCauses::settle(Gpu& gpu, int64_t launching_thread) {
  gpu.idle_at_launch = gpu.idle_ns;
  for (const auto& [thread, causes] : std::exchange(gpu.pending, {})) {
    const bool launching = thread == launching_thread;
    for (const auto& [cause, ns] : causes) {
      if (launching || !cause.waiting) causes_[{launching, cause.waiting, cause.stack}] += ns;
    }
  }
}

}  // namespace warpglass::analysis
