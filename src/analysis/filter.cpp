#include "analysis/filter.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "report/derived.h"
#include "report/keep_rows.h"

namespace warpglass::analysis {

using namespace report;

namespace {

// Asks `test` once for each distinct text of a frame.
template <class Test>
class TextTest {
 public:
  TextTest(const Frame& frame, Test test) : frame_(frame), test_(test), answers_(frame.string_ends.size() + 1) {}

  bool operator()(int64_t value) {
    std::optional<bool>& answer = answers_[value == kNull ? 0 : value + 1];
    if (!answer) answer = test_(frame_.text(value));
    return *answer;
  }

 private:
  const Frame& frame_;
  Test test_;
  std::vector<std::optional<bool>> answers_;
};

bool is_range(const Table& table) { return table.id == Ranges::kTable.id || table.id == GpuRanges::kTable.id; }

bool may_hold(const FrameInfo& info, std::string_view column, const std::set<int64_t>& wanted) {
  const size_t position = info.table->find(column);
  if (wanted.empty() || position == Table::kNoColumn) return true;
  const auto first = wanted.lower_bound(info.bounds[position].min);
  return first != wanted.end() && *first <= info.bounds[position].max;
}

ColumnSet columns_tested(const Filter& filter, const Table& table) {
  ColumnSet tested = 0;
  const size_t name = EventNames(table).position;
  if (!filter.name.empty() && name != Table::kNoColumn) tested |= columns({name});
  if (!filter.range.empty()) tested |= column_named(table, "range_path") | (is_range(table) ? columns({name}) : 0);
  if (filter.has_time()) tested |= time_columns(table);
  if (!filter.devices.empty()) tested |= column_named(table, "device");
  if (!filter.processes.empty()) tested |= column_named(table, "process");
  return tested;
}

// Every condition but time is on columns that are stored by shape.
std::vector<uint8_t> matching_shapes(const Filter& filter, const Frame& frame) {
  const Table& table = *frame.table;
  std::vector<uint8_t> matching(frame.shape_count, 1);
  const auto require = [&](size_t position, auto test) {
    for (size_t shape = 0; position != Table::kNoColumn && shape < matching.size(); ++shape) {
      if (matching[shape] != 0 && !test(frame.values[position][shape], shape)) matching[shape] = 0;
    }
  };
  if (!filter.devices.empty()) {
    require(table.find("device"), [&](int64_t device, size_t) { return filter.keeps_device(device); });
  }
  if (!filter.processes.empty()) {
    require(table.find("process"), [&](int64_t process, size_t) { return filter.keeps_process(process); });
  }
  const EventNames names(table);
  if (!filter.name.empty()) {
    TextTest named(frame, [&](std::string_view name) { return filter.name.matches(name); });
    require(names.position, [&](int64_t name, size_t) { return named(name); });
    if (!names.fixed.empty() && !filter.name.matches(names.fixed)) std::ranges::fill(matching, 0);
  }
  if (!filter.range.empty()) {
    const auto matches = [&](std::string_view name) { return filter.range.matches(name); };
    TextTest inside(frame, [&](std::string_view path) { return std::ranges::any_of(split_range_path(path), matches); });
    TextTest itself(frame, matches);
    require(table.find("range_path"), [&](int64_t path, size_t shape) {
      return inside(path) || (is_range(table) && itself(frame.values[names.position][shape]));
    });
  }
  return matching;
}

std::vector<uint32_t> matching_rows(const Filter& filter, const Frame& frame) {
  const std::vector<uint8_t> shapes = matching_shapes(filter, frame);
  const size_t start = frame.table->find("start_ns");
  const size_t end = frame.table->find("end_ns");
  const std::vector<int64_t>& starts = frame.values[start];
  const std::vector<int64_t>& ends = frame.values[end == Table::kNoColumn ? start : end];
  const bool timed = filter.has_time();
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < frame.rows; ++row) {
    if (shapes[frame.shapes[row]] != 0 && (!timed || filter.time.overlaps(starts[row], ends[row]))) rows.push_back(row);
  }
  return rows;
}

}  // namespace

Pattern::Pattern(const std::string& expression, std::string_view option) {
  if (expression.empty()) return;
  compiled_ = std::make_shared<const RE2>(expression, RE2::Quiet);
  if (!compiled_->ok()) {
    throw Error("{}: '{}' is not a regular expression ({}); put a backslash before punctuation to match it", option,
                expression, compiled_->error());
  }
}

bool Pattern::matches(std::string_view text) const {
  return empty() || (!is_null(text) && RE2::PartialMatch({text.data(), text.size()}, *compiled_));
}

EventNames::EventNames(const Table& table) {
  for (const std::string_view column : {"name", "direction", "kind"}) {
    if (position == Table::kNoColumn) position = table.find(column);
  }
  if (table.id == Memsets::kTable.id) fixed = "memset";
  if (table.id == GraphLaunches::kTable.id) fixed = "graph";
}

std::vector<std::string_view> Filter::unused_on(const Table& table) const {
  std::vector<std::string_view> unused;
  if (!name.empty() && !EventNames(table).exist()) unused.emplace_back("name");
  if (!range.empty() && column_named(table, "range_path") == 0) unused.emplace_back("range");
  if (!devices.empty() && column_named(table, "device") == 0) unused.emplace_back("device");
  return unused;
}

bool Filter::may_match(const FrameInfo& info) const {
  const Span span = span_of(info);
  return span.start < time.end && span.end >= time.start && may_hold(info, "device", devices) &&
         may_hold(info, "process", processes);
}

std::shared_ptr<const Frame> Filter::read(const Report& report, const FrameInfo& info, ColumnSet wanted) const {
  std::shared_ptr<const Frame> frame = report.read(info, wanted | columns_tested(*this, *info.table));
  if (!frame || empty()) return frame;
  const std::vector<uint32_t> rows = matching_rows(*this, *frame);
  if (rows.empty()) return nullptr;
  return rows.size() == frame->rows ? frame : std::make_shared<const Frame>(keep_rows(*frame, rows));
}

}  // namespace warpglass::analysis
