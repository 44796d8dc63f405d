#include "analysis/recorded_time.h"

#include <algorithm>

#include "base/error.h"

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr size_t kMostWindows = 2'000'000;

void unite(std::vector<Span>& spans) {
  std::ranges::sort(spans, {}, &Span::start);
  size_t kept = 0;
  for (const Span& span : spans) {
    if (kept > 0 && span.start <= spans[kept - 1].end) {
      spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

std::vector<Span> read_windows(const Report& report, RecordedTime::Side side) {
  std::vector<Span> windows;
  for (const FrameInfo& info : report.frames(Windows::kTable)) {
    const auto frame = report.read(info);
    for (size_t row = 0; frame && row < frame->rows; ++row) {
      const Windows::Row window = frame->row<Windows>(row);
      const bool on_gpu =
          side == RecordedTime::Side::kGpu && window.gpu_start_ns != kNull && window.gpu_start_ns <= window.gpu_end_ns;
      windows.push_back(on_gpu ? Span{window.gpu_start_ns, window.gpu_end_ns} : Span{window.start_ns, window.end_ns});
    }
    if (windows.size() > kMostWindows)
      throw Error("the report is past the limit of {} recording windows", kMostWindows);
  }
  unite(windows);
  return windows;
}

std::vector<Span> file_spans(const Report& report) {
  std::vector<Span> spans;
  for (const Recordings::Row& row : report.rows<Recordings>()) {
    if (row.start_ns != kNull && row.end_ns >= row.start_ns) spans.push_back({row.start_ns, row.end_ns});
  }
  return spans;
}

// A file that was cut may hold events from after the end that it states, or state none. Ranges may have begun long
// before a window, so only a report that says nothing else starts with them.
Span whole_run(const Report& report, std::vector<Span> spans) {
  const bool stated = !spans.empty();
  for (const Table* table : all_tables()) {
    if (table->key_columns > 0 || time_columns(*table) == 0) continue;
    const bool on_gpu = std::ranges::count(kGpuWorkTables, table->id, &Table::id) > 0;
    const bool may_start_run = !stated || on_gpu || table->id == Windows::kTable.id;
    for (const FrameInfo& info : report.frames(*table)) {
      const Span span = span_of(info);
      if (span.start != kNull) spans.push_back({may_start_run ? span.start : Span().end, span.end});
    }
  }
  if (spans.empty()) return {0, 0};
  return {std::ranges::min(spans, {}, &Span::start).start, std::ranges::max(spans, {}, &Span::end).end};
}

}  // namespace

RecordedTime::RecordedTime(const Report& report, Span limits, Side side) : windows_(read_windows(report, side)) {
  const std::vector<Span> files = file_spans(report);
  const Span run = whole_run(report, files);
  wall_.start = std::clamp(limits.start, run.start, run.end);
  wall_.end = std::clamp(limits.end, wall_.start, std::min(run.end, wall_.start + kMaxTime));
  whole_ = windows_.empty() && files.size() <= 1;

  // A file without windows was recorded from its start to its end.
  std::vector<Span> unwindowed;
  for (const Span& file : files) {
    const auto next = std::ranges::lower_bound(windows_, file.start, {}, &Span::end);
    if (next == windows_.end() || next->start > file.end) unwindowed.push_back(file);
  }
  windows_.insert(windows_.end(), unwindowed.begin(), unwindowed.end());
  unite(windows_);
  int64_t recorded = 0;
  for (const Span& window : windows_) {
    recorded_before_.push_back(recorded);
    recorded += window.end - window.start;
  }
}

int64_t RecordedTime::before(int64_t time) const {
  const size_t begun = std::ranges::upper_bound(windows_, time, {}, &Span::start) - windows_.begin();
  if (begun == 0) return 0;
  const Span& last = windows_[begun - 1];
  return recorded_before_[begun - 1] + (std::min(time, last.end) - last.start);
}

}  // namespace warpglass::analysis
