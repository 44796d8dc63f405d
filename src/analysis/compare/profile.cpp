#include "analysis/compare/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "analysis/gpu_activity.h"
#include "analysis/group_key.h"
#include "analysis/kernel/counter_rows.h"
#include "analysis/kernel/run_kernels.h"
#include "analysis/peak_memory.h"
#include "analysis/stats/stats.h"
#include "metrics/names.h"
#include "report/import_tables.h"

namespace warpglass::analysis::compare {
namespace {

using namespace report;
using Key = std::vector<Cell>;

constexpr size_t kKeyBytes = size_t{48} << 20;
constexpr double kOverlapNoise = 0.3;
constexpr double kMemoryNoise = 0.01;

double real(Total total) { return static_cast<double>(total); }

std::string text_of(const Cell& cell) {
  if (const auto* number = std::get_if<int64_t>(&cell)) return std::to_string(*number);
  const auto* text = std::get_if<std::string_view>(&cell);
  return text == nullptr ? "" : std::string(*text);
}

// From the first matching GPU work to the end of the last; reversed if there is none.
Span active_span(const Report& report, const Filter& filter) {
  Span active = GpuActivity::Device().active;
  for (const Table* table : kGpuWorkTables) {
    for (const FrameInfo& info : report.frames(*table)) {
      if (filter.empty()) {
        active = active.joined(span_of(info));
      } else if (const auto frame = filter.read(report, info, time_columns(*table))) {
        active = active.joined(
            {frame->values[table->find("start_ns")].front(), std::ranges::max(frame->values[table->find("end_ns")])});
      }
    }
  }
  return active;
}

Tally tally_of(const Grouping::Row& row) {
  const auto count = static_cast<double>(row.moments.count);
  const double deviation = row.moments.standard_deviation();
  return {.count = count,
          .total_ns = real(row.moments.total),
          .longest_ns = static_cast<double>(row.moments.max),
          .variance = count * deviation * deviation};
}

Tally gpu_tally_of(const Grouping::Row& row) {
  Tally tally = tally_of(row);
  tally.gpu_ns = tally.total_ns;
  tally.operations = tally.count;
  tally.bytes = real(row.sums[0]);
  return tally;
}

Tally host_tally_of(const Grouping::Row& row) {
  Tally tally = tally_of(row);
  tally.erratic_ns = real(row.moments.total - row.recorded);
  return tally;
}

std::string extent(std::span<const Cell> sizes) {
  while (sizes.size() > 1 && sizes.back() == Cell(int64_t{1})) sizes = sizes.first(sizes.size() - 1);
  std::string text;
  for (const Cell& size : sizes) text += (text.empty() ? "" : "x") + text_of(size);
  return text;
}

std::vector<std::string> launch_shape(std::span<const Cell> key) {
  const auto part = [](std::string_view name, const std::string& value) {
    return value.empty() ? "" : fmt::format("{} {}", name, value);
  };
  return {part("grid", extent(key.subspan(1, 3))), part("block", extent(key.subspan(4, 3))),
          part("registers", text_of(key[7])), part("shared bytes", text_of(key[8]))};
}

// Groups each kind of event by its name and shape, so that a mix of shapes is not taken for noise.
class ItemGatherer {
 public:
  explicit ItemGatherer(const RecordedTime& active) {
    group({&Kernels::kTable,
           {Kernels::name, Kernels::grid_x, Kernels::grid_y, Kernels::grid_z, Kernels::block_x, Kernels::block_y,
            Kernels::block_z, Kernels::registers, Kernels::shared_bytes}});
    group({.table = &Copies::kTable,
           .keys = {Copies::direction, Copies::source_memory, Copies::destination_memory, Copies::bytes},
           .sums = {Copies::bytes}});
    group({.table = &Memsets::kTable, .keys = {Memsets::bytes}, .sums = {Memsets::bytes}});
    group({.table = &Ranges::kTable, .keys = {Ranges::name}, .recorded_time = &active});
    group(
        {.table = &GpuRanges::kTable, .keys = {GpuRanges::name}, .sums = {GpuRanges::busy_ns, GpuRanges::operations}});
    group({.table = &ApiCalls::kTable, .keys = {ApiCalls::name}, .recorded_time = &active});
    group({&GraphLaunches::kTable, {GraphLaunches::graph, GraphLaunches::nodes}});
  }

  std::vector<Accumulator*> accumulators() {
    std::vector<Accumulator*> all;
    for (Grouping& grouping : groupings_) all.push_back(&grouping);
    return all;
  }

  void finish(Profile& profile) {
    for (size_t kind = 0; kind < kKinds.size(); ++kind) {
      profile.folded[kind] = groupings_[kind].folded().has_value();
      for (const Grouping::Row& row : groupings_[kind].take_rows(0)) {
        const Key key = decode_key(row.key);
        Item& item = profile.items[kind][kind == kMemsets ? "memset" : text_of(key[0])];
        if (item.tally.count == 0) item.shape = shape_of(Kind(kind), key);  // the largest comes first
        item.tally.add(tally_for(Kind(kind), key, row));
      }
    }
    for (const Grouping::Row& row : groupings_.back().take_rows(0)) {
      const Key key = decode_key(row.key);
      if (key[1] != Cell()) continue;
      const auto* graph = std::get_if<int64_t>(key.data());
      profile.items[kKernels][graph_name(graph == nullptr ? 0 : *graph)].tally.add(gpu_tally_of(row));
      profile.has_whole_graphs = true;
    }
  }

 private:
  void group(GroupBy by) { groupings_.emplace_back(std::move(by), kKeyBytes, budget_); }

  static std::vector<std::string> shape_of(Kind kind, const Key& key) {
    if (kind == kKernels) return launch_shape(key);
    if (kind != kCopies || key[1] == Cell() || key[2] == Cell()) return {};
    return {"from " + text_of(key[1]), "to " + text_of(key[2])};
  }

  static Tally tally_for(Kind kind, const Key& key, const Grouping::Row& row) {
    Tally tally = kind == kRanges || kind == kCalls ? host_tally_of(row) : gpu_tally_of(row);
    if (kind == kCopies && (text_of(key[1]) == "pageable" || text_of(key[2]) == "pageable")) {
      tally.gpu_ns = 0;  // the host's memory sets the pace
    } else if (kind == kGpuRanges) {
      tally.gpu_ns = std::min(tally.total_ns, std::exchange(tally.bytes, 0));
      tally.operations = real(row.sums[1]);
    } else if (kind == kCalls) {
      tally.erratic_ns = std::max(tally.erratic_ns, tally.longest_ns);  // one call may load a module or pin memory
    }
    return tally;
  }

  MedianBudget budget_{size_t{16} << 20};
  std::deque<Grouping> groupings_;  // by Kind, and then graph launches
};

Tally sum_of(const Profile& profile, Kind kind) {
  Tally sum;
  for (const auto& [name, item] : profile.items[kind]) sum.add(item.tally);
  return sum;
}

// `whole` is the run's recorded time, and `active` that part of it from the first GPU work to the last.
void add_parts(const RecordedTime& whole, const RecordedTime& active, const GpuActivity& activity, Profile& profile) {
  double busy = 0;
  double held_up = 0;
  std::array<Tally, 3> work = {sum_of(profile, kKernels), sum_of(profile, kCopies), sum_of(profile, kMemsets)};
  for (Tally& tally : work) tally.total_ns = 0;  // the GPUs' own sums include names that were folded away
  for (const auto& [number, device] : activity.devices()) {
    busy += real(device.times.busy);
    held_up += real(device.times.profiler_idle);
    for (size_t kind = 0; kind < device.work.size(); ++kind)
      work[kind % work.size()].total_ns += real(device.work[kind].ns);
  }
  Tally all;
  for (const Tally& tally : work) all.add(tally);

  // Parts are worked out for all GPUs together, and then divided.
  const auto gpus = static_cast<double>(std::max<size_t>(profile.gpu_count, 1));
  const auto part = [&](double total, double on_gpu, double erratic) {
    const bool has_work = on_gpu > 0;
    return Tally{.total_ns = total,
                 .variance = has_work ? all.variance : 0,
                 .gpu_ns = on_gpu,
                 .operations = has_work ? all.operations : 0,
                 .erratic_ns = erratic}
        .total();
  };
  const double span = gpus * real(active.recorded_ns());
  const double startup = gpus * real(whole.part_of(whole.wall().start, active.wall().start));
  const double exit = gpus * real(whole.part_of(active.wall().end, whole.wall().end));
  const double steady = std::max(0.0, busy - (all.total_ns - all.gpu_ns));

  auto& parts = profile.parts;
  parts[kWall] = part(startup + span + exit, steady, startup + exit + held_up);
  parts[kSpan] = part(span, steady, held_up);
  parts[kBusy] = part(busy, steady, 0);
  parts[kStartup] = part(startup, 0, startup);
  for (size_t kind = 0; kind < work.size(); ++kind) parts[kKernelTime + kind] = work[kind].total();
  parts[kOverlap] = {busy - all.total_ns, 0, kOverlapNoise * (all.total_ns - busy) + parts[kBusy].allowance,
                     parts[kBusy].floor};
  parts[kGaps] = part(span - busy - held_up, 0, 0);
  parts[kProfiler] = part(held_up, 0, held_up);
  parts[kExit] = part(exit, 0, exit);
  for (Sample& sample : parts) sample = sample.scaled(1 / gpus);
}

void add_gpus(const Report& report, const GpuActivity& activity, Span active, Profile& profile) {
  const auto is_used = [&](int64_t number) {
    const auto found = activity.devices().find(number);
    return found != activity.devices().end() && found->second.active.start <= found->second.active.end;
  };
  for (const auto& [number, device] : activity.devices()) profile.gpu_count += is_used(number) ? 1 : 0;
  for (const Devices::Row& device : report.rows<Devices>()) {
    if (is_used(device.device) && !device.name.empty()) profile.gpu_models.emplace(device.name);
    if (is_used(device.device) && !device.uuid.empty()) profile.gpu_uuids.emplace(device.uuid);
  }
  Moments clock;
  for_each_row<GpuSamples>(report, [&](const GpuSamples::Row& sample, size_t /*file*/) {
    if (sample.sm_clock_mhz > 0 && is_used(sample.device) && active.overlaps(sample.start_ns, sample.start_ns))
      clock.merge(Moments::of({&sample.sm_clock_mhz, 1}));
  });
  if (clock.count > 0) profile.sm_clock_mhz = clock.mean();
}

void add_job(const Report& report, Profile& profile) {
  for (const Processes::Row& process : report.rows<Processes>()) {
    if (process.rank >= 0 && process.rank <= INT32_MAX) profile.ranks.insert(process.rank);
    profile.world_size = std::max(profile.world_size, process.world_size);
  }
  if (!profile.ranks.empty()) profile.world_size = std::max(profile.world_size, *profile.ranks.rbegin() + 1);
  for (const Imports::Row& file : report.rows<Imports>())
    profile.world_size = std::max(profile.world_size, file.world_size);
  for (const Recordings::Row& file : report.rows<Recordings>()) {
    profile.sources = file.sources;
    if (file.exit_code == kNull || file.exit_code == 0) continue;
    profile.warnings.push_back({"program_failed", fmt::format("the program exited with {}", file.exit_code)});
  }
  if (has_counters(report)) profile.sources += profile.sources.empty() ? "counters" : " with counters";
}

// Imported counters may come without a timeline. Their kernels are listed all the same, with the time measured.
void add_counters(const Report& report, bool whole_run, const Progress& progress, Profile& profile) {
  profile.counters = std::make_shared<const RunKernels>(read_kernels(report, progress));
  for (const LaunchClass& group : profile.counters->classes) {
    if (group.time_ns || group.is_graph || !whole_run) continue;
    const auto duration = group.metrics.find(metrics::kDuration);
    const double total = duration == group.metrics.end() ? NAN : duration->second.total.value_or(NAN);
    const auto count = static_cast<double>(group.launches);
    profile.items[kKernels][group.name].tally.add(
        {.count = count, .total_ns = total, .gpu_ns = total, .operations = count});
  }
}

}  // namespace

bool Profile::is_empty() const {
  return std::ranges::all_of(items, [](const auto& named) { return named.empty(); });
}

Profile read_profile(const Run& run, const Pattern& range, const Progress& progress) {
  const Report& report = *run.report;
  const Filter filter{.range = range};
  const Span work = active_span(report, filter);
  const bool has_work = work.start <= work.end;
  const RecordedTime active(report, has_work ? work : Span(), RecordedTime::Side::kGpu);
  const RecordedTime whole(report, range.empty() ? Span() : active.wall(), RecordedTime::Side::kGpu);

  ItemGatherer gatherer(active);
  GpuActivity activity(report, filter, active, StatsLimits().timeline_edges);
  std::vector<Accumulator*> accumulators = gatherer.accumulators();
  accumulators.push_back(&activity);
  scan(report, filter, accumulators, progress);

  Profile profile{.label = run.label};
  gatherer.finish(profile);
  add_gpus(report, activity, active.wall(), profile);
  add_parts(whole, active, activity, profile);
  if (!has_work) profile.parts[kSpan] = {};
  add_job(report, profile);
  if (range.empty()) {
    if (const auto peak = peak_memory(report, {}).all_devices)
      profile.peak_memory = {real(*peak), 0, kMemoryNoise * real(*peak)};
  }
  if (has_counters(report)) add_counters(report, range.empty(), progress, profile);
  std::ranges::copy(report.warnings(), std::back_inserter(profile.warnings));
  if (whole.recorded_ns() == 0 || (!has_work && !range.empty()) ||
      std::ranges::count(profile.warnings, "no_start_times", &Warning::code) > 0)
    profile.parts.fill({NAN});
  return profile;
}

}  // namespace warpglass::analysis::compare
