#include "analysis/frame_rows.h"

#include <algorithm>

namespace warpglass::analysis {

using namespace report;

namespace {

// For a table such as `messages`, whose rows have times but no start.
Span span_of_all_times(const FrameInfo& info) {
  Span span{Span().end, kNull};
  for (size_t column = 0; column < info.table->columns.size(); ++column) {
    const Bounds& bounds = info.bounds[column];
    if (info.table->columns[column].type == Type::kTime && bounds.min != kNull)
      span = span.joined({bounds.min, bounds.max});
  }
  return span.end == kNull ? Span{kNull, kNull} : span;
}

}  // namespace

Span span_of(const FrameInfo& info) {
  const size_t start = info.table->find("start_ns");
  if (start == Table::kNoColumn) return span_of_all_times(info);
  const Bounds& starts = info.bounds[start];
  const size_t end = info.table->find("end_ns");
  return {starts.min, end == Table::kNoColumn ? starts.max : std::max(starts.max, info.bounds[end].max)};
}

ColumnSet column_named(const Table& table, std::string_view name) {
  const size_t position = table.find(name);
  return position == Table::kNoColumn ? 0 : columns({position});
}

ColumnSet time_columns(const Table& table) { return column_named(table, "start_ns") | column_named(table, "end_ns"); }

Cell cell_of(const Frame& frame, size_t position, size_t index) {
  const int64_t value = frame.values[position][index];
  return is_text(frame.table->columns[position].type) ? stored(frame.text(value)) : stored(value);
}

}  // namespace warpglass::analysis
