#include "formats/export/timeline/event.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "base/cuda_calls.h"
#include "base/text.h"
#include "formats/conventions/kineto.h"
#include "report/counter_tables.h"
#include "report/import_tables.h"

namespace warpglass::exporter {
namespace {

using namespace report;

std::string memory_word(std::string_view memory) { return capitalised(memory.empty() ? "unknown" : memory); }

std::string composed_name(const Event& event) {
  if (event.is<Copies>()) {
    return fmt::format("Memcpy {} ({} -> {})", event.text(Copies::direction),
                       memory_word(event.text(Copies::source_memory)),
                       memory_word(event.text(Copies::destination_memory)));
  }
  if (event.is<Memsets>()) return fmt::format("Memset ({})", memory_word(event.text(Memsets::memory)));
  if (event.is<GraphLaunches>()) {
    const int64_t graph = event.value(GraphLaunches::graph);
    return graph == kNull ? "graph" : fmt::format("graph {}", graph);
  }
  // The first text of a table without names says what kind of thing the row is: a cause, say, or a direction.
  const Table& table = event.table();
  const auto column = std::ranges::find(table.columns, Type::kText, &Column::type);
  const std::string_view kind = column == table.columns.end() ? "" : event.text(column - table.columns.begin());
  return kind.empty() ? std::string(table.name) : fmt::format("{}: {}", table.name, kind);
}

// A column's name ends in its unit. What `gpu_metrics` counts in an interval is shown as a share or a rate.
Sample sample_of(std::string_view column, double value, int64_t interval_ns) {
  static constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"mhz", "MHz"}, {"mw", "mW"}, {"c", "C"}});
  const size_t split = column.rfind('_');
  const std::string_view name = column.substr(0, split);
  const std::string_view unit = split == column.npos ? "" : column.substr(split + 1);
  if (interval_ns > 0) {
    const double each_ns = value / static_cast<double>(interval_ns);
    return unit == "ns" ? Sample{name, "%", 100 * each_ns} : Sample{name, "bytes/s", 1e9 * each_ns};
  }
  const auto* known = std::ranges::find(kUnits, unit, [](const auto& entry) { return entry.first; });
  return {name, known == kUnits.end() ? unit : known->second, value};
}

}  // namespace

bool is_gpu_work(const Event& event) {
  return event.is<Kernels>() || event.is<Copies>() || event.is<Memsets>() ||
         (event.is<GraphLaunches>() && event.value(GraphLaunches::nodes) == kNull);
}

bool is_launch(const Event& event) {
  if (!event.is<ApiCalls>() || event.correlation == kNull || event.value(ApiCalls::nested) == 1) return false;
  return gives_gpu_work(event.text(ApiCalls::name));
}

bool is_start_end_range(const Event& event) { return event.is<Ranges>() && event.text(Ranges::style) == "start_end"; }

bool is_python_frame(const Event& event) {
  return event.is<Ranges>() && event.text(Ranges::category) == conventions::kineto::kPythonCategory;
}

std::string_view name_of(const Event& event, std::string& room) {
  const size_t column = event.table().find("name");
  return column == Table::kNoColumn ? std::string_view(room = composed_name(event)) : event.text(column);
}

Track track_of(const Event& event) {
  if (is_gpu_work(event)) return {event.process, std::max<int64_t>(event.device, 0), event.stream};
  if (is_start_end_range(event)) return {.process = event.process, .topic = "start/end ranges"};
  if (is_python_frame(event)) return {.process = event.process, .thread = event.thread, .topic = "Python"};
  if (event.is<Ranges>() || event.is<ApiCalls>() || event.is<Marks>()) {
    return {.process = event.process, .thread = event.thread == kNull ? 0 : event.thread};
  }
  if (event.device != kNull) return {event.process, event.device, event.stream, kNull, event.table().name};
  return {.process = event.process, .thread = event.thread, .topic = event.table().name};
}

std::string title_of(const Track& track, const Names& names) {
  std::string title;
  std::string_view given;
  if (track.stream != kNull) {
    title = fmt::format("stream {}", track.stream);
    given = names.stream_name(track.process, track.stream);
  } else if (track.thread != kNull) {
    title = fmt::format("thread {}", track.thread);
    given = names.thread_name(track.process, track.thread);
  }
  if (!given.empty()) title += fmt::format(" ({})", given);
  if (title.empty()) return std::string(track.topic.empty() ? "unknown stream" : track.topic);
  return track.topic.empty() ? title : fmt::format("{}, {}", title, track.topic);
}

bool holds_samples(const Table& table) {
  return &table == &GpuSamples::kTable || &table == &Allocations::kTable || &table == &CounterSamples::kTable ||
         &table == &GpuMetrics::kTable;
}

void for_each_sample(const Event& event, const std::function<void(const Sample&)>& visit) {
  if (event.is<CounterSamples>()) {
    const int64_t bits = event.value(CounterSamples::value);
    if (bits == kNull || !std::isfinite(to_real(bits))) return;
    return visit({event.text(CounterSamples::name), event.text(CounterSamples::unit), to_real(bits)});
  }
  if (event.is<Allocations>()) {
    const int64_t bytes = event.value(Allocations::live_bytes);
    if (bytes != kNull && event.device != kNull) visit({"memory_allocated", "bytes", static_cast<double>(bytes)});
    return;
  }
  const std::span<const Column> all = event.table().columns;
  if (event.is<GpuMetrics>() && event.end == event.start) return;
  for (size_t column = 0; column < all.size(); ++column) {
    if (all[column].type != Type::kInt || event.value(column) == kNull) continue;
    visit(sample_of(all[column].name, static_cast<double>(event.value(column)), event.end - event.start));
  }
}

}  // namespace warpglass::exporter
