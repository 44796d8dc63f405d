#include "analysis/time_order.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <vector>

#include "report/keep_rows.h"

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr size_t kSmallestSlice = 64;

// A place in one frame. It holds a slice of the rows, and decodes the frame again for the next.
struct Cursor {
  const FrameInfo* info;
  ColumnSet columns;
  size_t start_column;
  std::shared_ptr<const Frame> slice;
  size_t row = 0;
  size_t rows_loaded = 0;
  bool has_more = true;

  void load(const Report& report, const Filter& filter, size_t most_rows) {
    slice = filter.read(report, *info, columns);
    row = 0;
    if (slice && slice->rows <= rows_loaded) slice.reset();  // the file was changed under us
    has_more = slice && slice->rows - rows_loaded > most_rows;
    if (!slice || slice->rows <= most_rows) return;
    std::vector<uint32_t> rows(std::min(most_rows, slice->rows - rows_loaded));
    std::iota(rows.begin(), rows.end(), rows_loaded);
    rows_loaded += rows.size();
    slice = std::make_shared<const Frame>(keep_rows(*slice, rows));
  }
};

// The largest slice with which the frames that are open together stay within the limit.
size_t slice_rows(std::span<const Cursor> cursors, size_t most_open_rows) {
  std::vector<std::pair<int64_t, int64_t>> changes;  // by time, minus the rows that open, so that those come first
  for (const Cursor& cursor : cursors) {
    const Bounds& starts = cursor.info->bounds[cursor.start_column];
    changes.emplace_back(starts.min, -static_cast<int64_t>(cursor.info->rows));
    changes.emplace_back(starts.max, cursor.info->rows);
  }
  std::ranges::sort(changes);
  const auto fits = [&](int64_t slice) {
    int64_t open = 0;
    return std::ranges::all_of(changes, [&](const auto& change) {
      return (open -= std::clamp(change.second, -slice, slice)) <= static_cast<int64_t>(most_open_rows);
    });
  };
  size_t slice = kMaxFrameRows;
  while (slice > kSmallestSlice && !fits(static_cast<int64_t>(slice))) slice /= 2;
  return slice;
}

template <class Wanted, class Visit>
void merge(const Report& report, const Filter& filter, std::span<const FrameInfo* const> frames, Wanted wanted,
           const Visit& visit, const Progress& progress, size_t most_open_rows) {
  using Turn = std::pair<int64_t, size_t>;  // a cursor, and a time before which it has no row left
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  std::vector<Cursor> cursors;
  uint64_t total_rows = 0;
  uint64_t done_rows = 0;
  for (const FrameInfo* info : frames) {
    turns.emplace(span_of(*info).start, cursors.size());
    cursors.push_back({info, wanted(*info->table) | time_columns(*info->table), info->table->find("start_ns")});
    total_rows += info->rows;
  }
  const size_t most_rows = slice_rows(cursors, most_open_rows);

  while (!turns.empty()) {
    auto [time, index] = turns.top();
    turns.pop();
    Cursor& cursor = cursors[index];
    if (!cursor.slice) cursor.load(report, filter, most_rows);
    for (; cursor.slice && cursor.row < cursor.slice->rows; ++cursor.row) {
      time = cursor.slice->values[cursor.start_column][cursor.row];
      if (!turns.empty() && turns.top() < Turn(time, index)) break;
      if (!visit(cursor.slice, cursor.row)) return;
    }
    if (cursor.slice && cursor.row == cursor.slice->rows) cursor.slice.reset();
    if (cursor.slice || cursor.has_more) {
      turns.emplace(time, index);
    } else if (progress) {
      progress(done_rows += cursor.info->rows, total_rows);
    }
  }
}

}  // namespace

void visit_in_time_order(const Report& report, const Filter& filter, const Table& table, ColumnSet wanted,
                         const RowVisitor& visit, const Progress& progress, size_t most_open_rows) {
  std::vector<const FrameInfo*> frames;
  for (const FrameInfo& info : report.frames(table)) {
    if (filter.may_match(info)) frames.push_back(&info);
  }
  const auto visit_row = [&](const auto& frame, size_t row) { return visit(*frame, row); };
  merge(report, filter, frames, [=](const Table&) { return wanted; }, visit_row, progress, most_open_rows);
}

void visit_in_time_order(const Report& report, std::span<const FrameInfo* const> frames, const SharedRowVisitor& visit,
                         ColumnSet (*wanted)(const Table&)) {
  const auto columns_of = [=](const Table& table) { return wanted != nullptr ? wanted(table) : kAllColumns; };
  merge(report, {}, frames, columns_of, visit, {}, kMostOpenRows);
}

}  // namespace warpglass::analysis
