#include "analysis/sql/frame_scan.h"

#include <algorithm>

#include "analysis/typed_cell.h"

namespace warpglass::analysis::sql {
void FrameScan::start(const Lookup& lookup) {
  lookup_ = lookup;
  tree_.find(lookup.intervals, leaves_);
  next_leaf_ = next_candidate_ = candidate_count_ = 0;
}

bool FrameScan::next() {
  for (;;) {
    while (next_candidate_ < candidate_count_) {
      row_ = candidates_ == nullptr ? next_candidate_ : candidates_[next_candidate_];
      ++next_candidate_;
      if (matches()) {
        ++effort_.rows_given;
        return true;
      }
      ++effort_.values_rejected;
    }
    if (next_leaf_ == leaves_.size()) return false;
    enter(leaves_[next_leaf_++]);
  }
}

void FrameScan::enter(size_t leaf) {
  const report::FrameInfo& info = tree_.frame(leaf);
  if (leaf != leaf_) {
    const size_t decoded_before = cache_.rows_decoded();
    frame_ = cache_.get(info, columns_);
    leaf_ = leaf;
    effort_.rows_decoded += cache_.rows_decoded() - decoded_before;
  }
  ++effort_.frames_searched;
  candidates_ = nullptr;
  next_candidate_ = 0;
  intervals_ = lookup_.intervals;
  const bool may_match =
      frame_ && std::ranges::all_of(lookup_.texts, [&](const TextKey& key) { return add_text_interval(key); });
  candidate_count_ = may_match ? info.rows : 0;
  if (!may_match || frame_->first_lookup()) return;
  for (const Interval& interval : intervals_) {
    const report::Bounds& bounds = info.bounds[interval.column];
    if (interval.column == times_.end) narrow_by_time();
    if (bounds.min < interval.low || bounds.max > interval.high) narrow_by(interval);
  }
}

// False if the frame does not hold that text.
bool FrameScan::add_text_interval(const TextKey& key) {
  const report::Frame& frame = frame_->frame();
  Interval found{key.column, std::ssize(frame.string_ends), -1};
  for (int64_t index = 0; index < std::ssize(frame.string_ends); ++index) {
    if (frame.text(index) != key.text) continue;
    found.low = std::min(found.low, index);
    found.high = index;
  }
  effort_.values_rejected += frame.string_ends.size();
  intervals_.push_back(found);
  return found.low <= found.high;
}

void FrameScan::narrow_by(const Interval& interval) {
  constexpr size_t kFewRows = 2;
  if (candidate_count_ <= kFewRows) return;
  const std::span rows = frame_->rows_within(interval);
  if (rows.size() >= candidate_count_) return;
  candidates_ = rows.data();
  candidate_count_ = rows.size();
}

// Limits on an event's end also limit its start: to no later, and to no earlier than the longest event allows.
void FrameScan::narrow_by_time() {
  if ((columns_ >> times_.start & 1) == 0) return;
  const Interval ends = *std::ranges::find(intervals_, times_.end, &Interval::column);
  const auto given = std::ranges::find(intervals_, times_.start, &Interval::column);
  Interval starts = given == intervals_.end() ? Interval{times_.start} : *given;
  starts.high = std::min(starts.high, ends.high);
  if (ends.low >= -report::kMaxTime) starts.low = std::max(starts.low, ends.low - frame_->longest_event(times_));
  narrow_by(starts);
}

bool FrameScan::matches() const {
  return std::ranges::all_of(intervals_, [&](const Interval& interval) {
    const int64_t value = frame_->frame().column(interval.column)[row_];
    return value >= interval.low && value <= interval.high;
  });
}

Cell FrameScan::cell(size_t column) const {
  const report::Frame& frame = frame_->frame();
  if (frame.values[column].empty()) return {};  // SQLite may copy a column that it then does not use
  return typed_cell(frame, column, row_);
}

}  // namespace warpglass::analysis::sql
