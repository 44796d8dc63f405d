#include "analysis/advise/stretch.h"

#include <array>

#include "base/cuda_calls.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/units.h"

namespace warpglass::analysis::advise {
namespace {

using namespace report;

// A stretch outgrows its plan only if one call has this much work, or correlations are in no order.
constexpr size_t kMostEvents = 8'000'000;
// Short stretches stay in the CPU's cache, but the first must hold enough steps to find them.
constexpr size_t kFirstIsLonger = 3;
// The driver's work on a page fault is not all in the records, which come this close together while it lasts.
constexpr int64_t kPagingGapNs = 500 * kMicrosecond;

bool is_work(const Table& table) { return std::ranges::count(kGpuWorkTables, table.id, &Table::id) > 0; }
bool is_signal(const Table& table) { return table.id == Syncs::kTable.id || table.id == EventRecords::kTable.id; }
bool is_keyed(const Table& table) { return is_work(table) || is_signal(table) || table.id == ApiCalls::kTable.id; }

bool may_hold_work(const FrameInfo& info) { return is_work(*info.table) && info.rows > 0; }

size_t key_column(const Table& table, bool by_time) { return table.find(by_time ? "start_ns" : "correlation"); }

Kind kind_of_call(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (gives_gpu_work(name)) return Kind::kOtherCall;
  if (has("Synchronize")) return Kind::kSync;
  if (has("StreamWaitEvent")) return Kind::kStreamWait;
  if (has("Async")) return Kind::kOtherCall;  // pools are the cure
  if (has("Free") || has("HostUnregister") || has("MemRelease") || has("MemUnmap")) return Kind::kFree;
  if (has("Malloc") || has("Alloc") || has("HostRegister") || has("MemCreate") || has("MemMap")) return Kind::kAllocate;
  return Kind::kOtherCall;
}

// Makes the labels of one frame, as its shapes are met.
class Labeller {
 public:
  static ColumnSet wanted(const Table& table) {
    ColumnSet set = time_columns(table) | column_named(table, "correlation");
    for (const std::string_view name : kNames) set |= column_named(table, name);
    return set;
  }

  Labeller(const Frame& frame, const std::map<int64_t, Devices::Row>& devices, std::vector<Label>& labels)
      : frame_(frame), devices_(devices), labels_(labels), by_shape_(frame.shape_count, kUnmet) {
    std::ranges::transform(kNames, positions_.begin(), [&](std::string_view name) { return frame.table->find(name); });
  }

  // 0 for a row that is to be left out.
  uint32_t of_row(size_t row) {
    shape_ = frame_.shapes[row];
    uint32_t& label = by_shape_[shape_];
    if (label != kUnmet) return label;
    if (number(kNodes) != kNull) return label = 0;  // a graph whose nodes are in the other tables
    labels_.push_back(frame_.table->id == ApiCalls::kTable.id ? call() : work());
    return label = static_cast<uint32_t>(labels_.size() - 1);
  }

 private:
  // clang-format off
  enum Field : uint8_t { kName, kDirection, kRangePath, kStack, kThread, kClass, kDevice, kStream, kBytes, kGridX, kGridY,
                         kGridZ, kSource, kDestination, kGraph, kMeasured, kNodes };
  static constexpr auto kNames = std::to_array<std::string_view>({
      "name", "direction", "range_path", "stack", "thread", "class", "device", "stream", "bytes", "grid_x", "grid_y",
      "grid_z", "source_memory", "destination_memory", "graph", "measured", "nodes"});
  // clang-format on
  static constexpr uint32_t kUnmet = UINT32_MAX;

  int64_t number(Field field) const {
    return positions_[field] == Table::kNoColumn ? kNull : frame_.values[positions_[field]][shape_];
  }
  std::string_view text(Field field) const { return frame_.text(number(field)); }

  Label call() const {
    const std::string_view name = text(kName);
    const bool moves = name.find("Memcpy") != name.npos || name.find("Memset") != name.npos;
    return {.kind = kind_of_call(name),
            .name = name,
            .range_path = text(kRangePath),
            .stack = number(kStack),
            .thread = number(kThread),
            .synchronous = moves && name.find("Async") == name.npos};
  }

  Label work() const {
    Label label{.name = text(kName), .range_path = text(kRangePath), .stack = number(kStack)};
    const uint16_t table = frame_.table->id;
    if (table == Kernels::kTable.id) {
      label.kind = is_collective_kernel(label.name) ? Kind::kCollective : Kind::kKernel;
      label.launch_class = class_key(number(kClass), label.name);
      label.fill = fill();
    } else if (table == Copies::kTable.id) {
      label.kind = Kind::kCopy;
      label.name = text(kDirection);
      label.to_device = label.name == "HtoD";
      label.to_host = label.name == "DtoH";
      label.bus_bytes_per_ns = bus_bytes_per_ns();
      label.pageable = text(kSource) == "pageable" || text(kDestination) == "pageable";
    } else {
      label.kind = table == Memsets::kTable.id ? Kind::kMemset : Kind::kWholeGraph;
      label.name = EventNames(*frame_.table).fixed;
    }
    label.token = hash_bytes(label.name);
    label.device = number(kDevice);
    label.stream = number(kStream);
    label.bytes = std::max<int64_t>(number(kBytes), 0);
    label.in_graph = number(kGraph) != kNull;
    label.measured = number(kMeasured) == 1;
    return label;
  }

  // PCIe 5 from Hopper on, 4 with Ampere and Ada, and 3 before; also 3 if it is not known.
  double bus_bytes_per_ns() const {
    const auto device = devices_.find(number(kDevice));
    const int64_t generation = device == devices_.end() ? 0 : device->second.compute_major;
    return generation >= 9 ? 50 : generation == 8 ? 25 : 12;
  }

  double fill() const {
    const auto device = devices_.find(number(kDevice));
    if (device == devices_.end() || device->second.sm_count <= 0) return 1;
    double share = 1 / static_cast<double>(device->second.sm_count);
    for (const Field side : {kGridX, kGridY, kGridZ}) {
      if (number(side) <= 0) return 1;
      share *= static_cast<double>(number(side));
    }
    return std::min(share, 1.0);
  }

  const Frame& frame_;
  const std::map<int64_t, Devices::Row>& devices_;
  std::vector<Label>& labels_;
  std::array<size_t, kNames.size()> positions_{};
  std::vector<uint32_t> by_shape_;
  size_t shape_ = 0;
};

Signal signal_at(const Frame& frame, size_t index) {
  if (frame.table->id == EventRecords::kTable.id) {
    const auto row = frame.row<EventRecords>(index);
    return {row.correlation, Signal::kRecord, row.device, row.stream, row.event, row.event_record};
  }
  const auto row = frame.row<Syncs>(index);
  Signal::Kind kind = Signal::kWaitForContext;
  if (row.kind == "stream_wait") kind = Signal::kStreamWaits;
  if (row.kind == "event") kind = Signal::kWaitForEvent;
  if (row.kind == "stream") kind = Signal::kWaitForStream;
  return {row.correlation, kind, row.device, row.stream, row.event, row.event_record};
}

// `items` is in order up to `sorted`. Frames are nearly in order, so this seldom moves much.
template <class Item, class Less>
void sort_in(std::vector<Item>& items, size_t sorted, Less less) {
  const auto middle = items.begin() + static_cast<ptrdiff_t>(sorted);
  if (middle == items.end()) return;
  if (!std::is_sorted(middle, items.end(), less)) std::stable_sort(middle, items.end(), less);
  std::inplace_merge(std::upper_bound(items.begin(), middle, *middle, less), middle, items.end(), less);
}

// The profiler holds a call to measure it or to switch instruments. The overhead leaves out the wait for the GPU before
// that, and what CUPTI then does inside the call. The call is stored without the time held, so its rest comes after.
Span whole_hold(const Overhead::Row& delay, std::span<const Event> calls) {
  const auto next = std::ranges::upper_bound(calls, delay.start_ns, {}, &Event::start);
  if ((delay.cause != "counters" && delay.cause != "sampling") || next == calls.begin())
    return {delay.start_ns, delay.end_ns};
  const Event& held = *std::prev(next);
  const int64_t room = next == calls.end() ? kMaxTime : std::max<int64_t>(next->start - delay.end_ns, 0);
  return {held.start, delay.end_ns + std::min(held.end - held.start, room)};
}

}  // namespace

int64_t class_key(int64_t launch_class, std::string_view name) {
  return launch_class != kNull ? launch_class : static_cast<int64_t>(hash_bytes(name));
}

StretchReader::StretchReader(const Report& report, size_t rows_in_a_stretch)
    : report_(report), time_(report, {}), members_(report), communication_(read_communication(members_)) {
  for (const Devices::Row& device : report.rows<Devices>()) devices_[device.device] = device;
  for (const Table* table : all_tables()) {
    if (table->key_columns > 0) continue;
    const size_t process = table->find("process");
    for (const FrameInfo& info : report.frames(*table))
      frames_[process == Table::kNoColumn ? kNull : info.bounds[process].min].push_back(&info);
  }
  for (const auto& [process, frames] : frames_) plan(process, frames, rows_in_a_stretch);
}

void StretchReader::plan(int64_t process, const Frames& frames, size_t rows_in_a_stretch) {
  if (std::ranges::none_of(frames, [](const FrameInfo* info) { return may_hold_work(*info); })) return;
  const bool by_time = std::ranges::none_of(frames, [](const FrameInfo* info) {
    return may_hold_work(*info) && info->bounds[key_column(*info->table, false)].min != kNull;
  });
  std::vector<std::pair<int64_t, size_t>> beginnings;
  for (const FrameInfo* info : frames) {
    if (is_keyed(*info->table))
      beginnings.emplace_back(info->bounds[key_column(*info->table, by_time)].min, info->rows);
  }
  std::ranges::sort(beginnings);
  plans_.push_back({process, by_time, {}, 0});
  for (const auto& [key, rows] : beginnings) {
    if (plans_.back().rows >= rows_in_a_stretch * (plans_.back().is_first() ? kFirstIsLonger : 1) &&
        key > plans_.back().keys.start) {
      plans_.back().keys.end = key;
      plans_.push_back({process, by_time, {.start = key}, 0});
    }
    plans_.back().rows += rows;
  }
}

Stretch StretchReader::read(const StretchPlan& plan) const {
  Stretch stretch{.labels = {Label()}};
  stretch.calls.reserve(std::min(plan.rows, kMostEvents));
  stretch.work.reserve(std::min(plan.rows, kMostEvents));
  for (const FrameInfo* info : frames_.at(plan.process)) {
    const Table& table = *info->table;
    if (!is_keyed(table)) continue;
    const size_t key = key_column(table, plan.by_time);
    const Bounds bounds = info->bounds[key];
    if (bounds.max < plan.keys.start || (bounds.min >= plan.keys.end && plan.keys.end != Span().end)) continue;
    const auto frame = report_.read(*info, is_signal(table) ? kAllColumns : Labeller::wanted(table));
    if (!frame) continue;
    stretch.frames.push_back(frame);

    std::vector<Event>& events = is_work(table) ? stretch.work : stretch.calls;
    const size_t sorted = events.size();
    const std::vector<int64_t>& keys = frame->values[key];
    const size_t start = table.find("start_ns");
    const size_t end = table.find("end_ns");
    const size_t correlation = table.find("correlation");
    Labeller labeller(*frame, devices_, stretch.labels);
    for (size_t row = 0; row < frame->rows; ++row) {
      const int64_t at = keys[row] == kNull ? bounds.min : keys[row];
      if (at < plan.keys.start || at >= plan.keys.end) continue;
      if (is_signal(table)) {
        stretch.signals.push_back(signal_at(*frame, row));
      } else if (const uint32_t label = labeller.of_row(row); label != 0) {
        events.emplace_back() = {frame->values[start][row], frame->values[end][row], frame->values[correlation][row],
                                 label};
      }
    }
    if (stretch.work.size() + stretch.calls.size() + stretch.signals.size() > kMostEvents)
      throw Error("the report is past the limit of {} events whose correlations are the same or interleaved",
                  kMostEvents);
    if (is_work(table)) {
      sort_in(events, sorted, [](const Event& a, const Event& b) {
        return a.correlation != b.correlation ? a.correlation < b.correlation : a.start < b.start;
      });
    } else {
      sort_in(events, sorted, [](const Event& a, const Event& b) { return a.start < b.start; });
    }
  }
  std::ranges::stable_sort(stretch.signals, {}, &Signal::correlation);
  read_surroundings(plan.process, stretch);
  return stretch;
}

// `keeper`, if there is one, keeps the rows' text alive.
template <class T, class Visit>
void StretchReader::for_each_in(int64_t process, Span span, Stretch* keeper, Visit visit) const {
  const auto frames = frames_.find(process);
  if (frames == frames_.end()) return;
  for (const FrameInfo* info : frames->second) {
    if (info->table->id != T::kTable.id || !span.overlaps(span_of(*info).start, span_of(*info).end)) continue;
    const auto frame = report_.read(*info);
    if (frame && keeper != nullptr) keeper->frames.push_back(frame);
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const auto row = frame->template row<T>(index);
      int64_t end = row.start_ns;
      if constexpr (requires { row.end_ns; }) end = row.end_ns;
      if (span.overlaps(row.start_ns, end)) visit(row);
    }
  }
}

void StretchReader::read_surroundings(int64_t process, Stretch& stretch) const {
  const auto communication = communication_.by_process.find(process);
  stretch.communication =
      communication == communication_.by_process.end() ? &no_communication_ : &communication->second;
  if (time_.recorded_ns() != time_.wall_ns()) stretch.windows = &time_;
  if (stretch.work.empty()) return;
  Span span{Span().end, Span().start};
  for (const auto* events : {&stretch.calls, &stretch.work}) {
    for (const Event& event : *events) span = span.joined({event.start, event.end});
  }

  std::vector<Span> delays;
  for_each_in<Overhead>(process, span, nullptr, [&](const Overhead::Row& row) {
    if (row.blocking != 0) delays.push_back(whole_hold(row, stretch.calls));
  });
  stretch.profiler = Intervals(std::move(delays));
  std::vector<Span> loads;
  for_each_in<ModuleLoads>(process, span, nullptr,
                           [&](const auto& row) { loads.push_back({row.start_ns, row.end_ns}); });
  stretch.loading = Intervals(std::move(loads));

  std::vector<Span> for_cpu;
  std::vector<Span> for_gpu;
  for_each_in<PageFaults>(process, span, nullptr, [&](const PageFaults::Row& row) {
    (row.side == "cpu" ? for_cpu : for_gpu).push_back({row.start_ns, row.end_ns});
  });
  for_each_in<Migrations>(process, span, nullptr, [&](const Migrations::Row& row) {
    if (row.cause == "user") return;
    const bool to_host = row.direction == "DtoH";
    (to_host && row.cause != "eviction" ? for_cpu : for_gpu).push_back({row.start_ns, row.end_ns});
    stretch.migrations.push_back({row.start_ns, std::max<int64_t>(row.bytes, 0), to_host});
  });
  stretch.cpu_paging = Intervals(std::move(for_cpu), kPagingGapNs);
  stretch.gpu_paging = Intervals(std::move(for_gpu), kPagingGapNs);

  for_each_in<GpuSamples>(kNull, {span.start - kSecond, span.end}, &stretch, [&](const GpuSamples::Row& row) {
    const auto device = devices_.find(row.device);
    const bool known = device != devices_.end() && device->second.sm_clock_khz > 0 && row.sm_clock_mhz > 0;
    const double of_peak = known && !row.throttle.empty() ? 1e3 * static_cast<double>(row.sm_clock_mhz) /
                                                                static_cast<double>(device->second.sm_clock_khz)
                                                          : 1;
    stretch.clocks[row.device].push_back({row.start_ns, std::min(of_peak, 1.0), row.throttle});
  });
  for (auto& [device, samples] : stretch.clocks) std::ranges::stable_sort(samples, {}, &ClockSample::time);
}

std::map<int64_t, Intervals> StretchReader::ranges(int64_t process, Span span, const Pattern& pattern) const {
  std::map<int64_t, std::vector<Span>> spans;
  for_each_in<Ranges>(process, span, nullptr, [&](const Ranges::Row& row) {
    if (pattern.matches(row.name)) spans[row.thread].push_back({row.start_ns, row.end_ns});
  });
  std::map<int64_t, Intervals> by_thread;
  for (auto& [thread, own] : spans) by_thread.emplace(thread, Intervals(std::move(own)));
  return by_thread;
}

}  // namespace warpglass::analysis::advise
