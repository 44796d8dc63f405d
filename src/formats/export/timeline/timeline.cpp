#include "formats/export/timeline/timeline.h"

#include <algorithm>
#include <array>
#include <limits>

#include "analysis/time_order.h"
#include "report/cpu_tables.h"
#include "report/rank_tables.h"
#include "report/source_tables.h"

namespace warpglass::exporter {
namespace {

using namespace report;

constexpr size_t kEventsBetweenTicks = 4096;
constexpr size_t kMostStartingTogether = 1 << 16;

bool is_shown(const Table& table) {
  if (table.key_columns > 0 || table.find("start_ns") == Table::kNoColumn) return false;
  constexpr std::array kInstants = {&Marks::kTable, &EventRecords::kTable, &CpuSamples::kTable,
                                    &CountedLaunches::kTable};
  return table.find("end_ns") != Table::kNoColumn || holds_samples(table) || std::ranges::count(kInstants, &table) > 0;
}

struct Layout {
  explicit Layout(const Table& table)
      : start(table.find("start_ns")),
        end(table.find("end_ns") == Table::kNoColumn ? start : table.find("end_ns")),
        others{table.find("thread"), table.find("device"), table.find("stream"), table.find("correlation")} {}

  Event event(const std::shared_ptr<const Frame>& frame, size_t row, int64_t process) const {
    const Event at{frame, row};
    const auto [thread, device, stream, correlation] = others;
    return {frame,
            row,
            process,
            at.value(start),
            at.value(end),
            at.value(thread),
            at.value(device),
            at.value(stream),
            at.value(correlation)};
  }

  size_t start;
  size_t end;
  std::array<size_t, 4> others;
};

int64_t depth_of(const Event& event) {
  constexpr int64_t kInsideAllRanges = std::numeric_limits<int32_t>::max();
  if (event.is<Ranges>()) return event.value(Ranges::depth);
  return kInsideAllRanges + (event.is<ApiCalls>() && event.value(ApiCalls::nested) == 1 ? 1 : 0);
}

bool holds(const Event& outer, const Event& inner) {
  return outer.end != inner.end ? outer.end > inner.end : depth_of(outer) < depth_of(inner);
}

}  // namespace

Timeline::Timeline(const Job& job) : job_(job) {
  Frames all;
  for (const Table* table : all_tables()) {
    if (is_shown(*table)) std::ranges::copy(frames_of(job, *table), std::back_inserter(all));
  }
  for (const FrameInfo* info : all) extent_ = extent_.joined(analysis::span_of(*info));
  for (const FrameInfo* info : frames_of(job, Messages::kTable)) {
    if (const analysis::Span span = analysis::span_of(*info); span.start != kNull) extent_ = extent_.joined(span);
  }
  for (const Recordings::Row& row : job.report.rows<Recordings>()) extent_.end = std::max(extent_.end, row.end_ns);
  frames_ = by_process(all);
}

std::vector<int64_t> Timeline::processes() const {
  std::vector<int64_t> processes;
  for (const auto& [process, frames] : frames_) {
    if (process != kNull) processes.push_back(process);
  }
  if (frames_.contains(kNull)) processes.push_back(kNull);
  return processes;
}

void Timeline::visit(int64_t process, const std::function<void(const Event&)>& take) const {
  if (!frames_.contains(process)) return;
  std::vector<Event> together;
  const auto hand_over = [&] {
    if (together.size() > 1) std::stable_sort(together.begin(), together.end(), holds);
    for (const Event& event : together) take(event);
    together.clear();
  };
  std::map<const Table*, Layout> layouts;
  size_t count = 0;
  analysis::visit_in_time_order(job_.report, frames_.at(process), [&](const auto& frame, size_t row) {
    if (count++ % kEventsBetweenTicks == 0) job_.tick();
    Event event = layouts.try_emplace(frame->table, *frame->table).first->second.event(frame, row, process);
    if (!together.empty() && (together[0].start != event.start || together.size() == kMostStartingTogether))
      hand_over();
    together.push_back(std::move(event));
    return true;
  });
  hand_over();
}

}  // namespace warpglass::exporter
