#pragma once

#include <span>
#include <vector>

#include "analysis/sql/plan.h"
#include "report/report.h"

namespace warpglass::analysis::sql {

// Finds the frames of a table whose bounds admit a lookup, without trying them all.
//
// The frames, by process and then by time, are the leaves of a binary tree whose nodes hold the bounds of all below
// them. Ids and correlations grow with time, so the one tree serves them too.
class FrameTree {
 public:
  FrameTree(const report::Table& table, std::span<const report::FrameInfo> frames);

  const report::Table& table() const { return table_; }
  size_t rows() const { return rows_; }
  const report::FrameInfo& frame(size_t leaf) const { return *frames_[leaf]; }

  void find(std::span<const Interval> intervals, std::vector<size_t>& leaves) const;

 private:
  bool admits(size_t node, std::span<const Interval> intervals) const;

  const report::Table& table_;
  std::vector<const report::FrameInfo*> frames_;
  size_t rows_ = 0;
  size_t first_leaf_;                                // node n has the children 2n and 2n + 1
  std::vector<std::vector<report::Bounds>> bounds_;  // by column, then by node
};

}  // namespace warpglass::analysis::sql
