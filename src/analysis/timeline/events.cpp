#include "analysis/timeline/events.h"

#include <set>

#include "analysis/recorded_time.h"
#include "report/cpu_tables.h"

namespace warpglass::analysis::timeline {
namespace {

using namespace report;

constexpr size_t kMostRelatives = 200;

bool is_work(const Table& table) { return std::ranges::count(kGpuWorkTables, &table) > 0; }

// Calls `visit(value, frame, id)` for each event of the process and table whose column has one of the values.
template <class Visit>
void for_each_with(const Index& index, const Layout& layout, const Table& table, int64_t process, size_t column,
                   const std::set<int64_t>& values, Visit visit) {
  const size_t process_column = table.find("process");
  for (uint32_t number = 0; number < layout.frames; ++number) {
    const FrameInfo& info = *index.frames()[number];
    if (info.table != &table || info.bounds[process_column].min != process) continue;
    const auto least = values.lower_bound(info.bounds[column].min);
    if (least == values.end() || *least > info.bounds[column].max) continue;
    const auto keys = index.report().read(info, columns({column}));
    const auto frame = index.placed(number);
    for (uint32_t row = 0; keys && row < frame->rows(); ++row) {
      const int64_t value = keys->values[column][row];
      if (value >= *least && value <= *values.rbegin() && values.contains(value))
        visit(value, *frame, EventId{number, row});
    }
  }
}

Named named(const Layout& layout, const PlacedFrame& frame, EventId id) {
  const Label& label = frame.label(id.row);
  return {layout.place(frame, id), std::string(label.text), std::string(label.kind)};
}

void add_relatives(const Index& index, const Layout& layout, const Frame& whole, Details& details) {
  const Table& table = *whole.table;
  const auto value_of = [&](std::string_view name) {
    const size_t column = table.find(name);
    return column == Table::kNoColumn ? kNull : whole.column(column)[details.place.id.row];
  };
  const auto add = [&](std::string_view relation, const Table& other, std::string_view column, int64_t value) {
    if (value == kNull) return;
    for_each_with(index, layout, other, value_of("process"), other.find(column), {value},
                  [&](int64_t, const PlacedFrame& frame, EventId id) {
                    if (details.relatives.size() < kMostRelatives) {
                      details.relatives.push_back({named(layout, frame, id), relation});
                    } else {
                      ++details.relatives_left_out;
                    }
                  });
  };
  const bool is_projected = &table == &GpuRanges::kTable || &table == &GpuOperators::kTable;
  add(is_projected ? "on the CPU" : "inside", Ranges::kTable, "id", value_of("range"));
  if (is_work(table)) add("launched by", ApiCalls::kTable, "correlation", value_of("correlation"));
  if (&table == &ApiCalls::kTable) {
    for (const Table* work : {&GraphLaunches::kTable, &Kernels::kTable, &Copies::kTable, &Memsets::kTable})
      add("launched", *work, "correlation", value_of("correlation"));
  }
  if (&table == &Ranges::kTable) {
    add("inside", table, "id", value_of("parent"));
    for (const Table* projected : {&GpuRanges::kTable, &GpuOperators::kTable})
      add("on the GPU", *projected, "range", value_of("id"));
  }
  details.stack = value_of("stack");
}

}  // namespace

std::optional<Place> event_at(const Index& index, const Layout& layout, const Strip& strip, int64_t from, int64_t to) {
  const auto merit = [&](Span span) { return std::pair(span.start >= from, span.end - span.start); };
  std::optional<Place> around;
  for (const auto [node, row] : strip.rows(layout)) {
    std::optional<Place> best;
    for (const PieceOfFrame& each : layout.nodes[node].rows[row]) {
      if (each.piece->span.start > to || each.piece->span.end < from) continue;
      const auto frame = index.placed(each.frame);
      for (uint32_t at = 0; at < frame->rows() && frame->starts[at] <= to; ++at) {
        const Span span{frame->starts[at], frame->ends[at]};
        if (frame->lane_of_row[at] != each.lane || (span.start < from && span.end <= from)) continue;
        if (!best || merit(span) > merit(best->span)) best = layout.place(*frame, {each.frame, at});
      }
    }
    if (best && best->span.start >= from) return best;
    if (!around) around = best;
  }
  return around;
}

std::optional<Details> details_of(const Index& index, const Layout& layout, EventId id) {
  if (id.frame >= layout.frames) return std::nullopt;
  const auto frame = index.placed(id.frame);
  const auto whole = index.report().read(*index.frames()[id.frame]);
  if (!whole || id.row >= frame->rows()) return std::nullopt;

  Details details{named(layout, *frame, id), whole->table};
  for (size_t position = 0; position < whole->table->columns.size(); ++position) {
    const Column& column = whole->table->columns[position];
    const int64_t value = whole->column(position)[id.row];
    if (value == kNull) continue;
    Fact& fact = details.facts.emplace_back();
    fact.column = &column;
    fact.value = value;
    if (column.type == Type::kReal) fact.value = to_real(value);
    if (is_text(column.type)) fact.value = std::string(whole->text(value));
  }
  add_relatives(index, layout, *whole, details);
  return details;
}

std::optional<std::vector<Launch>> launches_in(const Index& index, const Layout& layout,
                                               std::span<const uint32_t> nodes, Span span, size_t most) {
  std::map<uint32_t, std::set<uint32_t>> lanes;  // by frame
  int64_t surely_inside = 0;
  for (const uint32_t node : nodes) {
    if (layout.nodes[node].key.topic != Topic::kStream) continue;
    for (const Row& row : layout.nodes[node].rows) {
      for (const auto& [piece, frame, lane] : row) {
        if (piece->span.start >= span.end || piece->span.end < span.start) continue;
        lanes[frame].insert(lane);
        for (const Mark& mark : piece->marks.coarsest())
          surely_inside += mark.start >= span.start && mark.end < span.end ? mark.count : 0;
      }
    }
  }
  if (surely_inside > static_cast<int64_t>(most)) return std::nullopt;

  std::map<int64_t, std::multimap<int64_t, Place>> work;  // by process, then correlation
  size_t count = 0;
  for (const auto& [number, own] : lanes) {
    const auto frame = index.placed(number);
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < frame->rows() && frame->starts[row] < span.end; ++row) {
      if (frame->starts[row] >= span.start && own.contains(frame->lane_of_row[row])) rows.push_back(row);
    }
    if ((count += rows.size()) > most) return std::nullopt;
    const FrameInfo& info = *index.frames()[number];
    const size_t column = info.table->find("correlation");
    const auto keys = rows.empty() ? nullptr : index.report().read(info, columns({column}));
    if (!keys) continue;
    for (const uint32_t row : rows) {
      if (const int64_t key = keys->values[column][row]; key != kNull)
        work[frame->tracks[frame->track(row)].process].emplace(key, layout.place(*frame, {number, row}));
    }
  }

  std::vector<Launch> launches;
  for (auto& [process, waiting] : work) {
    std::set<int64_t> correlations;
    for (const auto& entry : waiting) correlations.insert(entry.first);
    // A runtime call comes before the driver call inside it, and takes the work.
    for_each_with(index, layout, ApiCalls::kTable, process, ApiCalls::correlation, correlations,
                  [&](int64_t correlation, const PlacedFrame& frame, EventId id) {
                    const auto [first, last] = waiting.equal_range(correlation);
                    for (auto each = first; each != last; ++each)
                      launches.push_back({layout.place(frame, id), each->second});
                    waiting.erase(first, last);
                  });
  }
  return launches;
}

}  // namespace warpglass::analysis::timeline
