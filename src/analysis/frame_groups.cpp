#include "analysis/frame_groups.h"

#include <algorithm>
#include <utility>

#include "analysis/recorded_time.h"
#include "report/interner.h"

namespace warpglass::analysis {

using namespace report;

namespace {

// Returns the group of each shape. Within a frame equal text has equal numbers, so no name need be compared.
std::vector<uint32_t> group_shapes(const GroupBy& by, const Frame& frame, std::vector<FrameGroups::Group>& groups) {
  std::vector<uint32_t> group_of(frame.shape_count);
  Interner keys;
  std::vector<int64_t> key(by.keys.size());
  for (uint32_t shape = 0; shape < frame.shape_count; ++shape) {
    for (size_t i = 0; i < key.size(); ++i) key[i] = frame.values[by.keys[i]][shape];
    group_of[shape] = keys.intern({reinterpret_cast<const char*>(key.data()), key.size() * sizeof(int64_t)});
    if (group_of[shape] == groups.size()) groups.push_back({shape});
  }
  return group_of;
}

// A counting sort of the rows' measures by group.
template <class Measure>
void sort_by_group(const Frame& frame, std::span<const uint32_t> group_of, Measure measure, FrameGroups& result) {
  std::vector<uint32_t> next(result.groups.size());
  for (const uint32_t shape : frame.shapes) ++next[group_of[shape]];
  uint32_t begin = 0;
  for (size_t group = 0; group < next.size(); ++group) {
    result.groups[group].begin = begin;
    begin += std::exchange(next[group], begin);
  }
  result.values.resize(frame.rows);
  for (size_t row = 0; row < frame.rows; ++row) {
    const int64_t value = measure(row);
    if (value >= 0) result.values[next[group_of[frame.shapes[row]]]++] = value;
  }
  for (size_t group = 0; group < next.size(); ++group) result.groups[group].end = next[group];
}

}  // namespace

ColumnSet GroupBy::columns() const {
  ColumnSet set = measure ? report::columns({*measure}) : time_columns(*table);
  for (const size_t position : keys) set |= report::columns({position});
  for (const size_t position : sums) set |= report::columns({position});
  return set;
}

FrameGroups::FrameGroups(const GroupBy& by, const Frame& frame) {
  const std::vector<uint32_t> group_of = group_shapes(by, frame, groups);
  if (by.measure) {
    sort_by_group(frame, group_of, [column = frame.column(*by.measure)](size_t row) { return column[row]; }, *this);
  } else if (by.counts_instants()) {
    sort_by_group(frame, group_of, [](size_t /*row*/) { return int64_t{1}; }, *this);
  } else {
    const int64_t* starts = frame.values[frame.table->find("start_ns")].data();
    const int64_t* ends = frame.values[frame.table->find("end_ns")].data();
    sort_by_group(frame, group_of, [=](size_t row) { return ends[row] - starts[row]; }, *this);
    for (size_t row = 0; by.recorded_time != nullptr && row < frame.rows; ++row) {
      groups[group_of[frame.shapes[row]]].recorded += by.recorded_time->part_of(starts[row], ends[row]);
    }
  }
  for (size_t i = 0; i < by.sums.size(); ++i) {
    const ColumnView column = frame.column(by.sums[i]);
    for (size_t row = 0; row < frame.rows; ++row) {
      groups[group_of[frame.shapes[row]]].sums[i] += std::max<int64_t>(column[row], 0);
    }
  }
  std::erase_if(groups, [](const Group& group) { return group.begin == group.end; });
  for (Group& group : groups) group.moments = Moments::of(values_of(group));
}

}  // namespace warpglass::analysis
