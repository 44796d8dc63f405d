#include "analysis/sql/frame_cache.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace warpglass::analysis::sql {

static_assert(report::kMaxFrameRows - 1 <= std::numeric_limits<SearchableFrame::RowNumber>::max());

std::span<const SearchableFrame::RowNumber> SearchableFrame::rows_within(const Interval& interval) {
  const auto value = [column = frame_->column(interval.column)](RowNumber row) { return column[row]; };
  orders_.resize(frame_->values.size());
  std::vector<RowNumber>& order = orders_[interval.column];
  if (order.empty()) {
    order.resize(frame_->rows);
    std::iota(order.begin(), order.end(), 0);
    if (!std::ranges::is_sorted(order, {}, value)) std::ranges::stable_sort(order, {}, value);
  }
  const auto first = std::ranges::lower_bound(order, interval.low, {}, value);
  // Most lookups match a row or two, so the end is sought in steps that double.
  std::ptrdiff_t reach = 1;
  while (reach < order.end() - first && value(first[reach]) <= interval.high) reach *= 2;
  return {first,
          std::ranges::upper_bound(first, first + std::min(reach, order.end() - first), interval.high, {}, value)};
}

int64_t SearchableFrame::longest_event(const TimeColumns& times) {
  if (!longest_event_) {
    int64_t longest = 0;
    for (size_t row = 0; row < frame_->rows; ++row) {
      longest = std::max(longest, frame_->values[times.end][row] - frame_->values[times.start][row]);
    }
    longest_event_ = longest;
  }
  return *longest_event_;
}

FrameCache::Entry FrameCache::load(const Key& key) {
  constexpr size_t kBookkeepingBytes = 1024;
  const auto& [info, columns] = key;
  rows_decoded_ += info->rows;
  const std::shared_ptr<const report::Frame> frame = report_.read(*info, columns);
  if (!frame) return {key, nullptr, kBookkeepingBytes};
  const size_t order_bytes = std::popcount(columns) * frame->rows * sizeof(SearchableFrame::RowNumber);
  return {key, std::make_shared<SearchableFrame>(frame), kBookkeepingBytes + frame->memory_bytes() + order_bytes};
}

std::shared_ptr<SearchableFrame> FrameCache::get(const report::FrameInfo& info, report::ColumnSet columns) {
  const Key key{&info, columns};
  if (const auto found = positions_.find(key); found != positions_.end()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    return entries_.front().frame;
  }
  bytes_ += entries_.emplace_front(load(key)).bytes;
  positions_[key] = entries_.begin();
  for (; bytes_ > capacity_ && entries_.size() > 1; entries_.pop_back()) {
    bytes_ -= entries_.back().bytes;
    positions_.erase(entries_.back().key);
  }
  return entries_.front().frame;
}

}  // namespace warpglass::analysis::sql
