#include "analysis/gpu_activity.h"

#include <algorithm>

#include "base/error.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using TrackId = IntervalSweep::TrackId;

constexpr size_t kMostDevices = 20'000;

// A thread's track is its process and its id. No process has this number.
constexpr int64_t kDeviceTrack = -1;

size_t work_kind(const Table& table) {
  return std::ranges::find(kGpuWorkTables, table.id, &Table::id) - kGpuWorkTables.begin();
}

// The frame's intervals by track. `track_of` gives a shape's track, or nothing to leave its rows out.
template <class TrackOf>
std::map<TrackId, std::vector<Span>> intervals_by_track(const Frame& frame, TrackOf track_of) {
  std::map<TrackId, std::vector<Span>> tracks;
  std::vector<std::vector<Span>*> by_shape(frame.shape_count);
  for (size_t shape = 0; shape < frame.shape_count; ++shape) {
    if (const std::optional<TrackId> id = track_of(shape)) by_shape[shape] = &tracks[*id];
  }
  if (tracks.size() == 1) tracks.begin()->second.reserve(frame.rows);
  const int64_t* starts = frame.values[frame.table->find("start_ns")].data();
  const int64_t* ends = frame.values[frame.table->find("end_ns")].data();
  for (size_t row = 0; row < frame.rows; ++row) {
    if (std::vector<Span>* track = by_shape[frame.shapes[row]]) track->push_back({starts[row], ends[row]});
  }
  return tracks;
}

}  // namespace

GpuActivity::GpuActivity(const Report& report, const Filter& filter, const RecordedTime& time, size_t most_edges)
    : time_(time), wall_(time.wall()), most_edges_(most_edges), sweep_(std::in_place, time, most_edges) {
  find_devices(report, filter);
  make_batches(report);
}

GpuActivity::Device& GpuActivity::device(int64_t number) {
  Device& found = devices_.try_emplace(number, Device{.times = {.idle = time_.recorded_ns()}}).first->second;
  if (devices_.size() > kMostDevices) throw Error("the report is past the limit of {} devices", kMostDevices);
  return found;
}

// Most frames name their one process and device in their bounds, and need not be read.
void GpuActivity::find_devices(const Report& report, const Filter& filter) {
  const auto note = [&](int64_t process, int64_t number) {
    if (!filter.keeps_process(process) || !filter.keeps_device(number)) return;
    devices_of_process_[process].insert(number);
    device(number);
  };
  for (const Table* table : kGpuWorkTables) {
    const size_t process = table->find("process");
    const size_t number = table->find("device");
    for (const FrameInfo& info : report.frames(*table)) {
      const auto is_single = [&](size_t position) { return info.bounds[position].min == info.bounds[position].max; };
      if (is_single(process) && is_single(number)) {
        note(info.bounds[process].min, info.bounds[number].min);
      } else if (const auto frame = report.read(info, columns({process, number}))) {
        for (size_t shape = 0; shape < frame->shape_count; ++shape) {
          note(frame->values[process][shape], frame->values[number][shape]);
        }
      }
    }
  }
}

// Processes that share a GPU must be in one batch. Where that is not simple, all are.
void GpuActivity::make_batches(const Report& report) {
  std::map<int64_t, size_t> edges;  // that a process may have waiting: those of a frame of each table
  for (const Table* table :
       {&Kernels::kTable, &Copies::kTable, &Memsets::kTable, &GraphLaunches::kTable, &Overhead::kTable}) {
    std::map<int64_t, size_t> most_rows;
    for (const FrameInfo& info : report.frames(*table)) {
      const Bounds& process = info.bounds[table->find("process")];
      if (process.min != process.max) return;
      most_rows[process.min] = std::max(most_rows[process.min], info.rows);
    }
    for (const auto& [process, rows] : most_rows) edges[process] += 2 * rows;
  }

  std::unordered_map<int64_t, size_t> batch_of_process;
  std::map<int64_t, size_t> batch_of_device;
  std::vector<size_t> loads = {0};
  for (const auto& [process, numbers] : devices_of_process_) {
    const auto shared = std::ranges::find_if(numbers, [&](int64_t number) { return batch_of_device.contains(number); });
    if (shared == numbers.end() && loads.back() > most_edges_ / 3) loads.push_back(0);
    const size_t batch = shared == numbers.end() ? loads.size() - 1 : batch_of_device[*shared];
    for (const int64_t number : numbers) {
      if (batch_of_device.try_emplace(number, batch).first->second != batch) return;
    }
    batch_of_process[process] = batch;
    loads[batch] += edges[process];
  }
  batch_of_process_ = std::move(batch_of_process);
  last_batch_ = loads.size() - 1;
}

bool GpuActivity::is_in_batch(const FrameInfo& info) const {
  if (last_batch_ == 0) return true;
  const auto found = batch_of_process_.find(info.bounds[info.table->find("process")].min);
  return (found == batch_of_process_.end() ? 0 : found->second) == batch_;
}

std::optional<ColumnSet> GpuActivity::wants(const FrameInfo& info) const {
  const Table& table = *info.table;
  const bool is_overhead = table.id == Overhead::kTable.id;
  if (!is_overhead && work_kind(table) == kGpuWorkTables.size()) return std::nullopt;
  if (!is_in_batch(info) || (!first_pass_ && !sweep_->needs(span_of(info)))) return std::nullopt;
  if (is_overhead) return time_columns(table) | columns({Overhead::process, Overhead::thread, Overhead::blocking});
  return time_columns(table) | column_named(table, "device") | column_named(table, "nodes");
}

Accumulator::Commit GpuActivity::prepare(const FrameInfo& info, std::shared_ptr<const Frame> frame) {
  const int64_t watermark = span_of(info).start;
  return info.table->id == Overhead::kTable.id ? prepare_overhead(*frame, watermark) : prepare_work(*frame, watermark);
}

Accumulator::Commit GpuActivity::prepare_work(const Frame& frame, int64_t watermark) {
  struct Part {
    TrackId track;
    Work work;
    Span active;
    IntervalSweep::Edges edges;
  };
  const size_t kind = work_kind(*frame.table);
  const Activity activity = kind == kKernels  ? Activity::kKernel
                            : kind == kCopies ? Activity::kCopy
                                              : Activity::kOtherWork;
  const std::vector<int64_t>& devices = frame.values[frame.table->find("device")];
  const auto track_of = [&](size_t shape) -> std::optional<TrackId> {
    if (kind == kWholeGraphs && frame.values[GraphLaunches::nodes][shape] != kNull) return std::nullopt;
    return TrackId(kDeviceTrack, devices[shape]);
  };
  std::vector<Part> parts;
  for (const auto& [track, intervals] : intervals_by_track(frame, track_of)) {
    Work work{std::ssize(intervals)};
    Span active = Device().active;
    for (const Span& interval : intervals) {
      const int64_t start = std::clamp(interval.start, wall_.start, wall_.end);
      const int64_t end = std::clamp(interval.end, wall_.start, wall_.end);
      work.ns += end - start;
      active = active.joined({start, end});
    }
    parts.push_back({track, work, active, sweep_->edges_of(intervals, activity)});
  }
  return [this, kind, watermark, parts = std::move(parts)] {
    for (const Part& part : parts) {
      sweep_->add(part.track, part.edges, watermark);
      if (!first_pass_) continue;
      Device& totals = device(part.track.second);
      totals.work[kind].count += part.work.count;
      totals.work[kind].ns += part.work.ns;
      totals.active = totals.active.joined(part.active);
    }
  };
}

// On its thread's track an interval is work, whose union is wanted. On those of its process's GPUs it excuses idling.
Accumulator::Commit GpuActivity::prepare_overhead(const Frame& frame, int64_t watermark) {
  const auto track_of = [&](size_t shape) -> std::optional<TrackId> {
    if (frame.values[Overhead::blocking][shape] != 1) return std::nullopt;
    return TrackId(frame.values[Overhead::process][shape], frame.values[Overhead::thread][shape]);
  };
  return [this, watermark, threads = intervals_by_track(frame, track_of)] {
    for (const auto& [thread, intervals] : threads) {
      sweep_->add(thread, sweep_->edges_of(intervals, Activity::kOtherWork), watermark);
      const IntervalSweep::Edges edges = sweep_->edges_of(intervals, Activity::kProfiler);
      for (const int64_t number : devices_of_process_[thread.first]) {
        sweep_->add({kDeviceTrack, number}, edges, watermark);
      }
    }
  };
}

bool GpuActivity::finish_pass() {
  first_pass_ = false;
  if (sweep_->finish_pass()) return true;
  for (const TrackId& track : sweep_->tracks()) {
    if (track.first == kDeviceTrack) {
      device(track.second).times = sweep_->times(track);
    } else {
      blocked_ns_ += sweep_->times(track).busy;
    }
  }
  sweep_.emplace(time_, most_edges_);
  first_pass_ = true;
  return batch_++ < last_batch_;
}

}  // namespace warpglass::analysis
