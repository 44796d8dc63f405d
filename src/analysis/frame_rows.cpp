#include "analysis/frame_rows.h"

#include <algorithm>

namespace warpglass::analysis {

using namespace report;

Span span_of(const FrameInfo& info) {
  const Bounds& starts = info.bounds[info.table->find("start_ns")];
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
