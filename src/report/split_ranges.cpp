#include "report/split_ranges.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "report/frame_builder.h"
#include "report/keep_rows.h"

namespace warpglass::report {
namespace {

// What differs between the two tables.
struct CpuSide {
  using Table = Ranges;
  static constexpr size_t kId = Ranges::id;
  static constexpr ColumnSet kIdColumns = columns({kId});

  static int64_t id(const Frame& frame, size_t row) { return frame.column(kId)[row]; }
  static auto key(const Ranges::Row& row) { return std::tuple(row.process, row.id); }
  static void join(Ranges::Row& earlier, const Ranges::Row& later) { earlier = later; }
};

struct GpuSide {
  using Table = GpuRanges;
  static constexpr size_t kId = GpuRanges::range;
  static constexpr ColumnSet kIdColumns = columns({kId, GpuRanges::correlation});

  // A row for one launch of a graph stands alone.
  static int64_t id(const Frame& frame, size_t row) {
    return frame.column(GpuRanges::correlation)[row] == kNull ? frame.column(kId)[row] : kNull;
  }
  static auto key(const GpuRanges::Row& row) { return std::tuple(row.process, row.range, row.device); }
  static void join(GpuRanges::Row& earlier, const GpuRanges::Row& later) {
    const auto sum = [](int64_t a, int64_t b) { return a == kNull || b == kNull ? kNull : wrapping_add(a, b); };
    earlier.start_ns = std::min(earlier.start_ns, later.start_ns);
    earlier.end_ns = std::max(earlier.end_ns, later.end_ns);
    earlier.operations = sum(earlier.operations, later.operations);
    earlier.busy_ns = sum(earlier.busy_ns, later.busy_ns);
  }
};

// Ids rise with time and from one `record` to the next, so few are as low as one in an earlier file.
template <class Side>
std::set<int64_t> ids_that_may_repeat(const Report& report) {
  std::set<int64_t> ids;
  size_t file = 0;
  int64_t highest = kNull;
  int64_t highest_in_earlier_files = kNull;
  for (const FrameInfo& info : report.frames(Side::Table::kTable)) {
    if (std::exchange(file, info.file) != info.file) highest_in_earlier_files = highest;
    const Bounds& bounds = info.bounds[Side::kId];
    highest = std::max(highest, bounds.max);
    const auto frame = bounds.min <= highest_in_earlier_files ? report.read(info, Side::kIdColumns) : nullptr;
    for (size_t row = 0; frame && row < frame->rows; ++row) {
      const int64_t id = Side::id(*frame, row);
      if (id != kNull && id <= highest_in_earlier_files) ids.insert(id);
    }
  }
  return ids;
}

// Leaves the rows with those ids out of `info`, and returns them.
template <class Side>
Frame take_rows(const Report& report, const std::set<int64_t>& ids, FrameInfo& info) {
  const auto first = ids.lower_bound(info.bounds[Side::kId].min);
  const auto frame = first != ids.end() && *first <= info.bounds[Side::kId].max ? report.read(info) : nullptr;
  if (!frame) return {};
  for (uint32_t row = 0; row < frame->rows; ++row) {
    if (ids.contains(Side::id(*frame, row))) info.left_out.push_back(row);
  }
  info.rows -= info.left_out.size();
  return keep_rows(*frame, info.left_out);
}

template <class Side>
std::vector<FrameInfo> join_rows(const Report& report) {
  using Row = Side::Table::Row;
  const std::set<int64_t> ids = ids_that_may_repeat<Side>(report);
  std::vector<FrameInfo> frames;
  std::vector<Frame> taken;  // holds the text of `joined`
  std::map<decltype(Side::key(Row())), Row> joined;
  for (FrameInfo info : report.frames(Side::Table::kTable)) {
    taken.push_back(take_rows<Side>(report, ids, info));
    if (info.rows > 0) frames.push_back(std::move(info));
  }
  for (const Frame& frame : taken) {
    for (size_t index = 0; index < frame.rows; ++index) {
      const Row row = frame.row<typename Side::Table>(index);
      if (const auto [entry, is_new] = joined.emplace(Side::key(row), row); !is_new) Side::join(entry->second, row);
    }
  }

  FrameBuilder builder(Side::Table::kTable);
  for (auto entry = joined.begin(); entry != joined.end();) {
    const Row& row = (entry++)->second;
    builder.add(&row);
    if (builder.full() || entry == joined.end() || entry->second.process != row.process) {
      frames.push_back(frame_in_memory(builder));
    }
  }
  return frames;
}

}  // namespace

std::vector<FrameInfo> join_ranges(const Report& report) { return join_rows<CpuSide>(report); }
std::vector<FrameInfo> join_gpu_ranges(const Report& report) { return join_rows<GpuSide>(report); }

}  // namespace warpglass::report
