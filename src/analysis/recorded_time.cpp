#include "analysis/recorded_time.h"

#include <algorithm>
#include <iterator>
#include <optional>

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

std::optional<Span> span_of_file(const RunFile& file) {
  if (file.start_ns == kNull || file.end_ns < file.start_ns) return std::nullopt;
  return Span{file.to_run(Type::kTime, file.start_ns), file.to_run(Type::kTime, file.end_ns)};
}

std::vector<Span> file_spans(const Report& report) {
  std::vector<Span> spans;
  for (const RunFile& file : report.files()) {
    if (const auto span = span_of_file(file)) spans.push_back(*span);
  }
  return spans;
}

// From the first to the last of a file's events that start after `time`, of the kinds that only a window holds.
std::optional<Span> events_after(const Report& report, size_t file, int64_t time) {
  std::vector<const Table*> tables = {&ApiCalls::kTable, &Ranges::kTable, &Marks::kTable};
  tables.insert(tables.end(), kGpuWorkTables.begin(), kGpuWorkTables.end());
  std::optional<Span> events;
  for (const Table* table : tables) {
    const size_t start = table->find("start_ns");
    for (const FrameInfo& info : report.frames(*table)) {
      if (info.merged || info.file != file || info.bounds[start].max <= time) continue;
      const auto frame = report.read(info, columns({start}));
      if (!frame) continue;
      const auto first = std::ranges::upper_bound(frame->values[start], time);
      if (first == frame->values[start].end()) continue;
      const Span span{*first, span_of(info).end};
      events = events ? events->joined(span) : span;
    }
  }
  return events;
}

// Recorded time that has no row in `windows`: all of a file without any, and the window that was open at a cut.
std::vector<Span> unlisted_windows(const Report& report) {
  std::vector<int64_t> listed_until(report.files().size(), kNull);
  for (const FrameInfo& info : report.frames(Windows::kTable)) {
    listed_until[info.file] =
        std::max({listed_until[info.file], info.bounds[Windows::end_ns].max, info.bounds[Windows::gpu_end_ns].max});
  }
  std::vector<Span> spans;
  for (size_t index = 0; index < listed_until.size(); ++index) {
    const RunFile& file = report.files()[index];
    const bool has_windows = listed_until[index] != kNull;
    if (has_windows && file.contents.finished) continue;
    const auto span = has_windows ? events_after(report, index, listed_until[index]) : span_of_file(file);
    if (span) spans.push_back(*span);
  }
  return spans;
}

// A file that was cut may hold events from after the end that it states. Ranges may have begun long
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

  std::ranges::copy(unlisted_windows(report), std::back_inserter(windows_));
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
