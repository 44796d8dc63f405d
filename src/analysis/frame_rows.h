// Small operations on frames that analyses share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "analysis/result_table.h"
#include "report/report.h"

namespace warpglass::analysis {

// From `start` up to, but without, `end`.
struct Span {
  int64_t start = std::numeric_limits<int64_t>::min();
  int64_t end = std::numeric_limits<int64_t>::max();

  // An event of no length counts where it starts.
  bool overlaps(int64_t event_start, int64_t event_end) const {
    return event_start < end && (event_end > start || event_start >= start);
  }
  Span joined(Span other) const { return {std::min(start, other.start), std::max(end, other.end)}; }
};

// From the first start in a frame of events to the last end.
Span span_of(const report::FrameInfo& info);

// The bit of the column with that name, or none if the table lacks it.
report::ColumnSet column_named(const report::Table& table, std::string_view name);
report::ColumnSet time_columns(const report::Table& table);

// The value in a decoded column as a cell. `index` is a shape or a row, as the column is stored.
Cell cell_of(const report::Frame& frame, size_t position, size_t index);

}  // namespace warpglass::analysis
