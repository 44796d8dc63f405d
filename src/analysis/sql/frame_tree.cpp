#include "analysis/sql/frame_tree.h"

#include <algorithm>
#include <bit>

namespace warpglass::analysis::sql {
namespace {

using report::Bounds;
using report::FrameInfo;

Bounds merged(const Bounds& a, const Bounds& b) {
  if (a.min == report::kNull) return b;
  if (b.min == report::kNull) return a;
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}

}  // namespace

FrameTree::FrameTree(const report::Table& table, std::span<const FrameInfo> frames)
    : table_(table), first_leaf_(std::bit_ceil(frames.size())) {
  for (const FrameInfo& frame : frames) {
    frames_.push_back(&frame);
    rows_ += frame.rows;
  }
  for (const size_t column : {TimeColumns(table).start, table.find("process")}) {
    if (column == report::Table::kNoColumn) continue;
    std::ranges::stable_sort(frames_, {}, [&](const FrameInfo* frame) { return frame->bounds[column].min; });
  }
  for (size_t column = 0; column < table.columns.size(); ++column) {
    std::vector<Bounds>& nodes = bounds_.emplace_back(2 * first_leaf_);
    for (size_t leaf = 0; leaf < frames_.size(); ++leaf) nodes[first_leaf_ + leaf] = frames_[leaf]->bounds[column];
    for (size_t node = first_leaf_ - 1; node > 0; --node) nodes[node] = merged(nodes[2 * node], nodes[2 * node + 1]);
  }
}

bool FrameTree::admits(size_t node, std::span<const Interval> intervals) const {
  return std::ranges::all_of(intervals, [&](const Interval& interval) {
    const Bounds& bounds = bounds_[interval.column][node];
    return bounds.max >= interval.low && bounds.min <= interval.high;
  });
}

void FrameTree::find(std::span<const Interval> intervals, std::vector<size_t>& leaves) const {
  leaves.clear();
  size_t node = 1;
  do {
    if (admits(node, intervals)) {
      if (node < first_leaf_) {
        node *= 2;
        continue;
      }
      if (node - first_leaf_ < frames_.size()) leaves.push_back(node - first_leaf_);
    }
    // On to the next sibling, or the nearest ancestor's; past the last one this comes back to the root.
    ++node;
    node >>= std::countr_zero(node);
  } while (node > 1);
}

}  // namespace warpglass::analysis::sql
