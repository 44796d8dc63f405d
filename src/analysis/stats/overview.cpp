#include <fmt/core.h>

#include <algorithm>

#include "analysis/gpu_activity.h"
#include "analysis/peak_memory.h"
#include "analysis/stats/section.h"
#include "report/import_tables.h"

namespace warpglass::analysis {
namespace {

using namespace report;

// What tracing adds, inside CUDA's calls, to each launch or graph node. It cannot be measured from within a run, so
// this is the cost of a plain launch from docs/benchmarks.md.
constexpr int64_t kEstimatedTracingNs = 1400;

class RowCount : public Accumulator {
 public:
  explicit RowCount(const Table& table) : table_(table) {}

  std::optional<ColumnSet> wants(const FrameInfo& info) const override {
    return info.table->id == table_.id ? std::optional<ColumnSet>(0) : std::nullopt;
  }
  Commit prepare(const FrameInfo& /*info*/, std::shared_ptr<const Frame> frame) override {
    return [this, rows = frame->rows] { rows_ += static_cast<int64_t>(rows); };
  }
  int64_t rows() const { return rows_; }

 private:
  const Table& table_;
  int64_t rows_ = 0;
};

// The figures of one device, or of several added up.
struct GpuFigures {
  int64_t devices = 0;
  std::array<GpuActivity::Work, kGpuWorkTables.size()> work;
  Span active = GpuActivity::Device().active;
  Total busy = 0;
  Total idle = 0;
  Total profiler_idle = 0;
  Total copy_with_kernel = 0;
  Total kernel_with_kernel = 0;
  std::optional<Total> peak_memory;

  void add(const GpuActivity::Device& device) {
    ++devices;
    for (size_t kind = 0; kind < work.size(); ++kind) {
      work[kind].count += device.work[kind].count;
      work[kind].ns += device.work[kind].ns;
    }
    active = active.joined(device.active);
    busy += device.times.busy;
    idle += device.times.idle;
    profiler_idle += device.times.profiler_idle;
    copy_with_kernel += device.times.copy_with_kernel;
    kernel_with_kernel += device.times.kernel_with_kernel;
  }

  int64_t operations() const {
    int64_t count = 0;
    for (const GpuActivity::Work& kind : work) count += kind.count;
    return count;
  }
};

// One row, built together with its columns.
struct Figures {
  std::vector<ResultColumn> columns;
  std::vector<Cell> cells;

  void add(std::string name, Unit unit, std::string heading, Cell cell, bool shown) {
    columns.push_back({std::move(name), unit, std::move(heading), shown ? Shown::kAlways : Shown::kNever});
    cells.push_back(cell);
  }
  void add_time(std::string name, std::string heading, Total ns, bool shown) {
    add(std::move(name), Unit::kDuration, std::move(heading), total_cell(ns), shown);
  }
  void add_count(std::string name, std::string heading, Total count, Total least_shown = 1) {
    add(std::move(name), Unit::kCount, std::move(heading), total_cell(count), count >= least_shown);
  }
};

bool hides_gpu_work(const Filter& filter) {
  return !filter.name.empty() || !filter.range.empty() || !filter.processes.empty();
}

// If work is hidden, the time that the rest leaves free cannot be called idle.
void add_gpu_time(const GpuFigures& gpu, bool work_is_hidden, Figures& row) {
  const bool used = gpu.devices > 0;
  const Total available = gpu.busy + gpu.idle + gpu.profiler_idle;
  const auto add = [&](const std::string& name, std::string heading, Total ns, bool known, bool shown) {
    row.add(name + "_ns", Unit::kDuration, std::move(heading), known ? total_cell(ns) : Cell(), shown);
    row.add(name + "_share", Unit::kShare, "", known ? ratio_cell(ns, available) : Cell(), shown);
  };
  add("gpu_busy", work_is_hidden ? "GPU busy with matching work" : "GPU busy", gpu.busy, true, used);
  add("gpu_idle", "GPU idle", gpu.idle, !work_is_hidden, used);
  add("profiler_idle", "GPU idle for the profiler", gpu.profiler_idle, !work_is_hidden, gpu.profiler_idle > 0);
  add("gpu_unmatched", "GPU on other work, or idle", available - gpu.busy, work_is_hidden, used);
}

void add_gpu_work(const GpuFigures& gpu, Figures& row) {
  const bool used = gpu.devices > 0;
  const auto& [kernels, copies, memsets, graphs] = gpu.work;
  row.add_time("gpu_span_ns", "First to last GPU work", gpu.operations() > 0 ? gpu.active.end - gpu.active.start : 0,
               used);
  row.add_time("kernel_ns", "Kernel time", kernels.ns, kernels.count > 0);
  row.add_time("copy_ns", "Copy time", copies.ns, copies.count > 0);
  row.add_time("memset_ns", "Memset time", memsets.ns, memsets.count > 0);
  row.add_time("whole_graph_ns", "Whole-graph time", graphs.ns, graphs.count > 0);
  row.add_time("copy_overlap_ns", "Copies overlapping kernels", gpu.copy_with_kernel,
               kernels.count > 0 && copies.count > 0);
  row.add_time("kernel_overlap_ns", "Kernels overlapping kernels", gpu.kernel_with_kernel, kernels.count > 0);
  row.add("peak_memory_bytes", Unit::kBytes, "Peak device memory",
          gpu.peak_memory ? total_cell(*gpu.peak_memory) : Cell(), true);
  row.add_count("kernels", "Kernels", kernels.count);
  row.add_count("copies", "Copies", copies.count);
  row.add_count("memsets", "Memsets", memsets.count);
  row.add_count("whole_graphs", "Whole graphs", graphs.count);
}

class OverviewSection : public Section {
 public:
  explicit OverviewSection(StatsRun& run)
      : run_(run), activity_(run.report, run.request.filter, run.gpu_time, run.request.limits.timeline_edges) {}

  std::vector<Accumulator*> accumulators() override { return {&activity_, &calls_, &ranges_}; }

  void write() override {
    const PeakMemory peak = peak_memory(run_.report, run_.request.filter);
    GpuFigures all{.peak_memory = peak.all_devices};
    for (const auto& [number, device] : activity_.devices()) all.add(device);
    const bool several = all.devices > 1;

    Figures total = first_figures("all", kNull, all, several);
    add_run_figures(all, total);
    run_.sink.begin({"overview", "Overview", total.columns, true});
    run_.sink.row(total.cells);
    for (const auto& [number, device] : activity_.devices()) {
      if (!several || number == kNull) continue;
      GpuFigures one;
      one.add(device);
      if (peak.by_device.contains(number)) one.peak_memory = peak.by_device.at(number);
      const std::string scope = fmt::format("GPU {}", number);
      std::vector<Cell> cells = first_figures(scope, number, one, several).cells;
      cells.resize(total.cells.size());
      run_.sink.row(cells);
    }
    run_.sink.end(notes(all));

    run_.count_matches(Kernels::kTable, all.operations() > 0);
    run_.count_matches(ApiCalls::kTable, calls_.rows() > 0);
    run_.count_matches(Ranges::kTable, ranges_.rows() > 0);
  }

 private:
  Figures first_figures(std::string_view scope, int64_t device, const GpuFigures& gpu, bool several) const {
    const RecordedTime& time = run_.time;
    Figures row;
    row.add("scope", Unit::kPlain, " ", scope, several);
    row.add("device", Unit::kPlain, "", stored(device), false);
    row.add_time("wall_ns", "Wall time", time.wall_ns(), true);
    row.add_time("recorded_ns", "Recorded time", time.recorded_ns(), time.recorded_ns() != time.wall_ns());
    add_gpu_time(gpu, hides_gpu_work(run_.request.filter), row);
    add_gpu_work(gpu, row);
    return row;
  }

  void add_run_figures(const GpuFigures& gpu, Figures& row) const {
    const Filter& filter = run_.request.filter;
    const auto is_chosen = [&](const Processes::Row& process) { return filter.keeps_process(process.process); };
    Total lost = 0;
    for (const Notes::Row& note : run_.report.rows<Notes>()) lost += std::max<int64_t>(note.lost, 0);
    const bool incomplete = std::ranges::any_of(run_.report.warnings(), &Warning::incomplete);

    row.add_count("api_calls", "CUDA calls", calls_.rows());
    row.add_count("ranges", "Ranges", ranges_.rows());
    row.add_count("processes", "Processes", std::ranges::count_if(run_.report.rows<Processes>(), is_chosen), 2);
    row.add_count("devices", "GPUs used", gpu.devices, 2);
    row.add_time("profiler_ns", "Profiler's cost, measured", activity_.blocked_ns(), activity_.blocked_ns() > 0);
    const bool traced_by_us = run_.report.frames(Imports::kTable).empty();
    row.add("profiler_estimate_ns", Unit::kDuration, "Tracing's cost, roughly estimated",
            traced_by_us ? total_cell(Total{kEstimatedTracingNs} * gpu.operations()) : Cell(),
            traced_by_us && gpu.operations() > 0);
    row.add_count("lost_records", "Lost records", lost);
    row.add("incomplete", Unit::kFlag, "Data is missing", flag_cell(incomplete), incomplete);
  }

  std::vector<std::string> notes(const GpuFigures& all) {
    const Filter& filter = run_.request.filter;
    std::vector<std::string> result;
    if (all.devices > 1) result.push_back(fmt::format("The whole run's GPU times are sums over {} GPUs.", all.devices));
    if (all.devices > 0 && hides_gpu_work(filter)) {
      result.emplace_back("The filters hide other GPU work, so idle time is not known.");
    }
    if (all.devices == 0 && filter.empty()) result.emplace_back("No GPU work was recorded.");
    run_.add_whole_graph_caveat(result);
    return result;
  }

  StatsRun& run_;
  GpuActivity activity_;
  RowCount calls_{ApiCalls::kTable};
  RowCount ranges_{Ranges::kTable};
};

}  // namespace

std::unique_ptr<Section> overview_section(StatsRun& run) { return std::make_unique<OverviewSection>(run); }

}  // namespace warpglass::analysis
