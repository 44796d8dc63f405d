#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "analysis/distribution.h"
#include "report/frame.h"

namespace warpglass::analysis {

class RecordedTime;

constexpr size_t kMostSums = 2;
using Sums = std::array<Total, kMostSums>;

// How to group the events of a table, and what to measure of each group. Columns are given by position.
struct GroupBy {
  const report::Table* table = nullptr;
  std::vector<size_t> keys;          // stored by shape
  std::optional<size_t> measure;     // if none, the duration, or 1 for an instant. NULL or negative leaves a row out
  std::vector<size_t> sums;          // up to kMostSums further columns to add up
  std::optional<size_t> inner_flag;  // a key that is 1 for events whose time another event includes
  const RecordedTime* recorded_time = nullptr;  // if given, the events' parts inside it are added up too

  bool counts_instants() const { return !measure && table->find("end_ns") == report::Table::kNoColumn; }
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
    Total recorded = 0;
  };

  FrameGroups(const GroupBy& by, const report::Frame& frame);
  std::span<const int64_t> values_of(const Group& group) const {
    return std::span(values).subspan(group.begin, group.end - group.begin);
  }

  std::vector<Group> groups;
  std::vector<int64_t> values;  // the measure of each row, group after group
};

}  // namespace warpglass::analysis
