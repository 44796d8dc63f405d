#include "analysis/timeline/placement.h"

#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/advise/communication.h"
#include "report/counter_tables.h"
#include "report/cpu_tables.h"
#include "report/import_tables.h"

namespace warpglass::analysis::timeline {
namespace {

using namespace report;

constexpr uint32_t kMostOverflow = 31;
constexpr int64_t kDeepest = 1000;
constexpr uint32_t kNone = ~uint32_t{0};

// A counter that is a column of a table. A rate is that column over the sample's duration.
struct Series {
  const Table* table;
  size_t column;
  std::string_view name;
  std::string_view unit;
  double factor = 1;
};

constexpr auto kSeries = std::to_array<Series>({
    {&Allocations::kTable, Allocations::live_bytes, "Memory allocated", "bytes"},
    {&GpuSamples::kTable, GpuSamples::memory_used_bytes, "Memory in use", "bytes"},
    {&GpuSamples::kTable, GpuSamples::power_mw, "Power", "W", 1e-3},
    {&GpuSamples::kTable, GpuSamples::sm_clock_mhz, "SM clock", "MHz"},
    {&GpuSamples::kTable, GpuSamples::temperature_c, "Temperature", "°C"},
    {&GpuMetrics::kTable, GpuMetrics::sm_active_ns, "SMs active", "%", 100},
    {&GpuMetrics::kTable, GpuMetrics::tensor_active_ns, "Tensor cores active", "%", 100},
    {&GpuMetrics::kTable, GpuMetrics::dram_read_bytes, "DRAM read", "bytes/s", 1e9},
    {&GpuMetrics::kTable, GpuMetrics::dram_write_bytes, "DRAM write", "bytes/s", 1e9},
    {&GpuMetrics::kTable, GpuMetrics::pcie_read_bytes, "PCIe receive", "bytes/s", 1e9},
    {&GpuMetrics::kTable, GpuMetrics::pcie_write_bytes, "PCIe send", "bytes/s", 1e9},
    {&GpuMetrics::kTable, GpuMetrics::nvlink_receive_bytes, "NVLink receive", "bytes/s", 1e9},
    {&GpuMetrics::kTable, GpuMetrics::nvlink_send_bytes, "NVLink send", "bytes/s", 1e9},
});

bool holds_readings(const Table& table) {
  return &table == &CounterSamples::kTable || std::ranges::count(kSeries, &table, &Series::table) > 0;
}

ColumnSet columns_needed(const Table& table) {
  ColumnSet wanted = time_columns(table);
  for (const char* name : {"process", "device", "thread", "stream", "name", "kind", "direction", "cause", "side",
                           "depth", "style", "domain", "color", "nested", "nodes", "track", "blocking", "unit"}) {
    wanted |= column_named(table, name);
  }
  if (&table == &GpuRanges::kTable) wanted |= columns({GpuRanges::range_path});
  if (&table == &CounterSamples::kTable) wanted |= columns({CounterSamples::value});
  for (const Series& series : kSeries) wanted |= series.table == &table ? columns({series.column}) : 0;
  return wanted;
}

int64_t names_in(std::string_view range_path) {
  int64_t names = range_path.empty() ? 0 : 1;
  for (size_t at = 0; at < range_path.size(); at += range_path[at] == '\\' ? 2 : 1) names += range_path[at] == '/';
  return names;
}

Label copy_label(std::string_view direction) {
  if (direction == "HtoD") return {"Copy HtoD", "upload"};
  if (direction == "DtoH") return {"Copy DtoH", "download"};
  if (direction == "DtoD") return {"Copy DtoD", "copy"};
  if (direction == "PtoP") return {"Copy PtoP", "copy"};
  return {direction == "HtoH" ? "Copy HtoH" : "Copy", "copy"};
}

struct Spot {
  TrackKey track;
  Label label;
  int64_t depth = 0;
};

// The rules for the events of one shape.
class ShapeRules {
 public:
  ShapeRules(const Frame& frame, size_t shape) : frame_(frame), shape_(shape) {}

  Spot spot() const {
    switch (frame_.table->id) {
      case Kernels::kTable.id: {
        const std::string_view name = text(Kernels::name);
        return {in_stream<Kernels>(), {name, advise::is_collective_kernel(name) ? "collective" : "kernel"}};
      }
      case Copies::kTable.id:
        return {in_stream<Copies>(), copy_label(text(Copies::direction))};
      case Memsets::kTable.id:
        return {in_stream<Memsets>(), {"Memset", "memset"}};
      case GraphLaunches::kTable.id:
        return {
            value(GraphLaunches::nodes) == kNull ? in_stream<GraphLaunches>() : on_gpu<GraphLaunches>(Topic::kGraphs),
            {"Graph", "graph"}};
      case GpuRanges::kTable.id:
        return {on_gpu<GpuRanges>(Topic::kRanges),
                {text(GpuRanges::name), "projected"},
                names_in(text(GpuRanges::range_path))};
      case GpuOperators::kTable.id:
        return {on_gpu<GpuOperators>(Topic::kOperators), {text(GpuOperators::name), "projected"}};
      case GpuAnnotations::kTable.id:
        return {on_gpu<GpuAnnotations>(Topic::kAnnotations, text(GpuAnnotations::track)),
                {text(GpuAnnotations::name), "annotation"}};
      case Migrations::kTable.id:
        return {on_gpu<Migrations>(Topic::kMigrations), {text(Migrations::direction), "migration"}};
      case PageFaults::kTable.id:
        return text(PageFaults::side) == "cpu"
                   ? Spot{of_process<PageFaults>(Topic::kPageFaults), {"CPU page fault", "fault"}}
                   : Spot{on_gpu<PageFaults>(Topic::kPageFaults), {"GPU page faults", "fault"}};
      case ApiCalls::kTable.id: {
        const std::string_view name = text(ApiCalls::name);
        return {on_thread<ApiCalls>(Topic::kCalls),
                {name, name.find("Synchronize") == std::string_view::npos ? "call" : "wait"},
                value(ApiCalls::nested)};
      }
      case Ranges::kTable.id: {
        const Label label{text(Ranges::name), text(Ranges::kind), value(Ranges::color)};
        if (text(Ranges::style) != "start_end") return {on_thread<Ranges>(Topic::kRanges), label, value(Ranges::depth)};
        return {of_process<Ranges>(Topic::kStartEndRanges, text(Ranges::domain)), label};
      }
      case Marks::kTable.id:
        return {on_thread<Marks>(Topic::kMarks), {text(Marks::name), "mark", value(Marks::color)}};
      case ModuleLoads::kTable.id:
        return {on_thread<ModuleLoads>(Topic::kLoads), {text(ModuleLoads::cause), "load"}};
      case CpuSamples::kTable.id:
        return {on_thread<CpuSamples>(Topic::kSamples), {"CPU sample", "sample"}};
      default:
        return {of_process<Overhead>(Topic::kProfiler),
                {text(Overhead::cause), value(Overhead::blocking) == 0 ? "background" : "profiler"}};
    }
  }

  TrackKey counter(const Series* series) const {
    if (series == nullptr) {
      TrackKey key = value(CounterSamples::thread) == kNull ? of_process<CounterSamples>(Topic::kCounter)
                                                            : on_thread<CounterSamples>(Topic::kCounter);
      key.name = text(CounterSamples::name);
      key.unit = text(CounterSamples::unit);
      return key;
    }
    const Table& table = *frame_.table;
    return {.process = &table == &Allocations::kTable ? value(Allocations::process) : kNull,
            .owner = Owner::kDevice,
            .owner_id = value(table.find("device")),
            .topic = &table == &GpuMetrics::kTable ? Topic::kRateCounter : Topic::kCounter,
            .name = series->name,
            .unit = series->unit};
  }

 private:
  int64_t value(size_t column) const { return frame_.values[column][shape_]; }
  std::string_view text(size_t column) const { return frame_.text(value(column)); }

  template <class T>
  TrackKey of_process(Topic topic, std::string_view name = {}) const {
    return {value(T::process), Owner::kProcess, kNull, topic, kNull, name};
  }
  template <class T>
  TrackKey on_thread(Topic topic) const {
    return {value(T::process), Owner::kThread, value(T::thread), topic};
  }
  template <class T>
  TrackKey on_gpu(Topic topic, std::string_view name = {}) const {
    return {value(T::process), Owner::kDevice, value(T::device), topic, kNull, name};
  }
  template <class T>
  TrackKey in_stream() const {
    return {value(T::process), Owner::kDevice, value(T::device), Topic::kStream, value(T::stream)};
  }

  const Frame& frame_;
  size_t shape_;
};

template <class Key>
uint32_t number_of(const Key& key, std::map<Key, uint32_t>& numbers, std::vector<Key>& keys) {
  const auto [found, is_new] = numbers.try_emplace(key, keys.size());
  if (is_new) keys.push_back(key);
  return found->second;
}

}  // namespace

std::span<const Table* const> shown_tables() {
  static constexpr std::array kTables = {
      &Kernels::kTable,      &Copies::kTable,         &Memsets::kTable,     &GraphLaunches::kTable, &GpuRanges::kTable,
      &GpuOperators::kTable, &GpuAnnotations::kTable, &Migrations::kTable,  &PageFaults::kTable,    &ApiCalls::kTable,
      &Ranges::kTable,       &Marks::kTable,          &ModuleLoads::kTable, &CpuSamples::kTable,    &Overhead::kTable,
      &Allocations::kTable,  &GpuSamples::kTable,     &GpuMetrics::kTable,  &CounterSamples::kTable};
  return kTables;
}

PlacedFrame::PlacedFrame(const Report& report, const FrameInfo& info)
    : frame_(report.read(info, columns_needed(*info.table))) {
  if (!frame_) return;
  const size_t end = info.table->find("end_ns");
  starts = frame_->values[info.table->find("start_ns")];
  ends = end == Table::kNoColumn ? starts : frame_->values[end];
  holds_readings(*info.table) ? place_readings() : place_events();
}

void PlacedFrame::place_events() {
  std::map<TrackKey, uint32_t> track_numbers;
  std::map<Lane, uint32_t> lane_numbers;
  // A frame stores each text once, so its address tells it from the others.
  std::map<std::tuple<const char*, size_t, const char*, int64_t>, uint32_t> label_numbers;
  for (size_t shape = 0; shape < frame_->shape_count; ++shape) {
    const auto [key, label, depth] = ShapeRules(*frame_, shape).spot();
    const Lane lane{number_of(key, track_numbers, tracks),
                    static_cast<uint32_t>(std::clamp<int64_t>(depth, 0, kDeepest)), 0};
    const auto [number, is_new] = label_numbers.try_emplace(
        {label.text.data(), label.text.size(), label.kind.data(), label.color}, labels.size());
    if (is_new) labels.push_back(label);
    of_shape_.push_back({number_of(lane, lane_numbers, lanes), number->second});
  }

  // On a GPU the ranges of several threads share a track, and look best if one that finds its row taken goes deeper.
  const bool sinks = frame_->table == &GpuRanges::kTable;
  struct Room {
    int64_t free_from = INT64_MIN;
    uint32_t next = kNone;
  };
  std::vector<Room> rooms(lanes.size());
  const auto first_lane = [&](size_t row) { return of_shape_[frame_->shapes[row]].lane; };
  const auto find_room = [&](uint32_t lane, int64_t start) {
    for (uint32_t tries = 0; rooms[lane].free_from > start && tries < kMostOverflow; ++tries) {
      if (rooms[lane].next == kNone) {
        Lane next = lanes[lane];
        ++(sinks ? next.depth : next.overflow);
        rooms[lane].next = number_of(next, lane_numbers, lanes);
        rooms.resize(lanes.size());
      }
      lane = rooms[lane].next;
    }
    return lane;
  };
  const auto place = [&](size_t row) __attribute__((always_inline)) {
    uint32_t lane = first_lane(row);
    if (rooms[lane].free_from > starts[row]) [[unlikely]]
      lane = find_room(lane, starts[row]);
    rooms[lane].free_from = ends[row];
    lane_of_row[row] = lane;
  };
  lane_of_row.resize(frame_->rows);
  if (!sinks) {
    for (size_t row = 0; row < frame_->rows; ++row) place(row);
    return;
  }
  std::vector<uint32_t> outermost_first(frame_->rows);
  std::iota(outermost_first.begin(), outermost_first.end(), 0);
  std::ranges::stable_sort(outermost_first, {}, [&](uint32_t row) {
    return std::tuple(starts[row], -ends[row], lanes[first_lane(row)].depth);
  });
  for (const uint32_t row : outermost_first) place(row);
}

void PlacedFrame::place_readings() {
  std::map<TrackKey, uint32_t> track_numbers;
  const auto place = [&](const Series* series) {
    const std::vector<int64_t>& values = frame_->values[series == nullptr ? CounterSamples::value : series->column];
    std::vector<uint32_t> lane_of_shape(frame_->shape_count, kNone);
    for (size_t row = 0; row < frame_->rows; ++row) {
      if (values[row] == kNull) continue;
      double value = series == nullptr ? to_real(values[row]) : static_cast<double>(values[row]) * series->factor;
      if (frame_->table == &GpuMetrics::kTable) value /= static_cast<double>(ends[row] - starts[row]);
      if (!(std::abs(value) < 1e37)) continue;  // a float must hold it, and its differences
      uint32_t& lane = lane_of_shape[frame_->shapes[row]];
      if (lane == kNone) {
        lane = number_of(ShapeRules(*frame_, frame_->shapes[row]).counter(series), track_numbers, tracks);
        readings.resize(tracks.size());
      }
      readings[lane].push_back(Reading::of(starts[row], ends[row], value));
    }
  };
  if (frame_->table == &CounterSamples::kTable) place(nullptr);
  for (const Series& series : kSeries) {
    if (series.table == frame_->table) place(&series);
  }
  for (uint32_t track = 0; track < tracks.size(); ++track) lanes.push_back({track, 0, 0});
}

std::vector<Tally> PlacedFrame::tallies(Span span) const {
  std::vector<Tally> by_shape(of_shape_.size());
  for (size_t row = 0; row < rows(); ++row) {
    const int64_t start = starts[row];
    const int64_t end = ends[row];
    if (!span.overlaps(start, end)) continue;
    by_shape[frame_->shapes[row]].add(
        {.count = 1,
         .total_ns = static_cast<double>(end - start),
         .inside_ns = static_cast<double>(std::min(end, span.end) - std::max(start, span.start)),
         .shortest_ns = end - start,
         .longest_ns = end - start,
         .span = {start, end}});
  }
  std::vector<Tally> result;
  std::map<std::pair<uint32_t, uint32_t>, size_t> places;
  for (size_t shape = 0; shape < by_shape.size(); ++shape) {
    if (by_shape[shape].count == 0) continue;
    const uint32_t track = lanes[of_shape_[shape].lane].track;
    const auto [place, is_new] = places.try_emplace({track, of_shape_[shape].label}, result.size());
    if (is_new) result.push_back({track, &labels[of_shape_[shape].label]});
    result[place->second].add(by_shape[shape]);
  }
  return result;
}

size_t PlacedFrame::memory_bytes() const {
  size_t bytes = sizeof *this + (frame_ ? frame_->memory_bytes() : 0) + rows() * sizeof(uint32_t) +
                 labels.size() * sizeof(Label) + tracks.size() * sizeof(TrackKey);
  for (const auto& series : readings) bytes += series.size() * sizeof(Reading);
  return bytes;
}

}  // namespace warpglass::analysis::timeline
