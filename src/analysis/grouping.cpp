#include "analysis/grouping.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/group_key.h"
#include "base/hash.h"

namespace warpglass::analysis {

using namespace report;

void MedianBudget::enforce() {
  if (used_ <= limit_) return;
  std::vector<Distribution*> all;
  for (Grouping* member : members_) {
    for (Grouping::Group& group : member->groups_) {
      if (group.distribution.memory_bytes() > 0) all.push_back(&group.distribution);
    }
  }
  const size_t target = limit_ / 4 * 3;  // well below the limit, so that this is rare
  const auto shrink = [&](Distribution* distribution, void (Distribution::*how)()) {
    if (used_ <= target) return;
    used_ -= distribution->memory_bytes();
    (distribution->*how)();
    used_ += distribution->memory_bytes();
  };

  constexpr size_t kWorthAHistogram = size_t{32} << 10;
  std::ranges::stable_sort(all, std::greater(), &Distribution::memory_bytes);
  for (Distribution* each : all) {
    if (each->is_exact() && each->memory_bytes() >= kWorthAHistogram) shrink(each, &Distribution::make_histogram);
  }
  std::ranges::stable_sort(all, {}, [](const Distribution* each) { return each->moments().total; });
  for (Distribution* each : all) shrink(each, &Distribution::drop_values);
}

Grouping::Grouping(GroupBy by, size_t key_bytes, MedianBudget& budget)
    : by_(std::move(by)), key_bytes_(key_bytes), budget_(budget) {
  budget.members_.push_back(this);
}

std::optional<ColumnSet> Grouping::wants(const FrameInfo& info) const {
  return info.table->id == by_.table->id ? std::optional(by_.columns()) : std::nullopt;
}

Accumulator::Commit Grouping::prepare(const FrameInfo& /*info*/, std::shared_ptr<const Frame> frame) {
  return [this, frame, found = FrameGroups(by_, *frame)] { commit(*frame, found); };
}

void Grouping::commit(const Frame& frame, const FrameGroups& found) {
  std::string key;
  for (const FrameGroups::Group& group : found.groups) {
    count_ += group.moments.count;
    total_ += group.moments.total;
    if (!by_.inner_flag || frame.values[*by_.inner_flag][group.shape] != 1) outer_total_ += group.moments.total;
    encode_key(frame, by_.keys, group.shape, key);
    if (stage_ == Stage::kBounding) {
      sketch_->add(hash_bytes(key), group.moments.total);
    } else if (!highest_folded_ || rank_of(key) > *highest_folded_) {
      add(key, group, found.values_of(group));
    }
  }
}

void Grouping::add(std::string_view key, const FrameGroups::Group& found, std::span<const int64_t> values) {
  const uint32_t index = keys_.intern(key);
  if (index == groups_.size()) groups_.emplace_back();
  Group& group = groups_[index];
  for (size_t i = 0; i < kMostSums; ++i) group.sums[i] += found.sums[i];
  group.recorded += found.recorded;
  budget_.used_ -= group.distribution.memory_bytes();
  group.distribution.add(values, found.moments);
  budget_.used_ += group.distribution.memory_bytes();
  budget_.enforce();

  constexpr size_t kBytesForAGroup = sizeof(Group) + 32;  // with its place in keys_
  if (groups_.size() < 2 || groups_.size() * kBytesForAGroup + keys_.bytes().size() <= key_bytes_) return;
  if (stage_ == Stage::kAllKeys) {
    start_bounding();
  } else {
    fold_lower_half();
  }
}

Grouping::Rank Grouping::rank_of(std::string_view key) const {
  const uint64_t hash = hash_bytes(key);
  return {sketch_->bound(hash), hash};
}

void Grouping::start_bounding() {
  stage_ = Stage::kBounding;
  sketch_.emplace(key_bytes_ / 2);
  for (uint32_t i = 0; i < groups_.size(); ++i) {
    sketch_->add(hash_bytes(keys_.at(i)), groups_[i].distribution.moments().total);
    budget_.used_ -= groups_[i].distribution.memory_bytes();
  }
  groups_.clear();
  keys_.clear();
}

// A key's rank is fixed and the bar only rises, so a key that is kept has been kept since its first event.
void Grouping::fold_lower_half() {
  std::vector<Rank> ranks;
  for (uint32_t i = 0; i < groups_.size(); ++i) ranks.push_back(rank_of(keys_.at(i)));
  const auto middle = ranks.begin() + (std::ssize(ranks) - 1) / 2;
  std::ranges::nth_element(ranks, middle);
  highest_folded_ = *middle;

  const Interner old_keys = std::exchange(keys_, {});
  for (uint32_t i = 0; i < old_keys.size(); ++i) {
    if (rank_of(old_keys.at(i)) > *highest_folded_) {
      std::swap(groups_[keys_.intern(old_keys.at(i))], groups_[i]);
    } else {
      budget_.used_ -= groups_[i].distribution.memory_bytes();
    }
  }
  groups_.resize(keys_.size());
}

bool Grouping::finish_pass() {
  if (stage_ != Stage::kBounding) {
    sketch_.reset();
    return false;
  }
  stage_ = Stage::kLargestKeys;
  total_ = outer_total_ = count_ = 0;
  return true;
}

std::optional<Grouping::Folded> Grouping::folded() const {
  if (!highest_folded_) return std::nullopt;
  Folded folded{count_, total_, highest_folded_->first};
  for (const Group& group : groups_) {
    folded.count -= group.distribution.moments().count;
    folded.total -= group.distribution.moments().total;
  }
  return folded;
}

std::vector<Grouping::Row> Grouping::take_rows(size_t top) {
  std::vector<uint32_t> order(groups_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](uint32_t i) { return std::pair(-groups_[i].distribution.moments().total, keys_.at(i)); };
  const size_t kept = top == 0 ? order.size() : std::min(top, order.size());
  std::ranges::partial_sort(order, order.begin() + static_cast<ptrdiff_t>(kept), {}, rank);
  order.resize(kept);

  std::vector<Row> rows;
  rows.reserve(kept);
  for (const uint32_t i : order) {
    Group& group = groups_[i];
    rows.push_back(
        {keys_.at(i), group.distribution.moments(), group.distribution.take_median(), group.sums, group.recorded});
  }
  return rows;
}

}  // namespace warpglass::analysis
