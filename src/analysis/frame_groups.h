#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "analysis/distribution.h"
#include "report/frame.h"

namespace warpglass::analysis {

constexpr size_t kMostSums = 2;
using Sums = std::array<Total, kMostSums>;

// How to group the events of a table, and what to measure of each group. Columns are given by position.
struct GroupBy {
  const report::Table* table = nullptr;
  std::vector<size_t> keys;          // stored by shape
  std::optional<size_t> measure;     // the duration if none. Rows in which it is NULL or negative are left out
  std::vector<size_t> sums;          // up to kMostSums further columns to add up
  std::optional<size_t> inner_flag;  // a key that is 1 for events whose time another event includes

  report::ColumnSet columns() const;
};

// The groups in one frame.
struct FrameGroups {
  struct Group {
    uint32_t shape = 0;  // one with its key
    uint32_t begin = 0;  // in `values`
    uint32_t end = 0;
    Moments moments;
    Sums sums{};
  };

  FrameGroups(const GroupBy& by, const report::Frame& frame);
  std::span<const int64_t> values_of(const Group& group) const {
    return std::span(values).subspan(group.begin, group.end - group.begin);
  }

  std::vector<Group> groups;
  std::vector<int64_t> values;  // the measure of each row, group after group
};

}  // namespace warpglass::analysis
