// Statistics of a table's events by name, or by any other key, in bounded memory.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "analysis/frame_groups.h"
#include "analysis/scan.h"
#include "analysis/total_sketch.h"
#include "report/interner.h"

namespace warpglass::analysis {

class Grouping;

// The memory for exact medians, shared by the groupings of one scan. The largest distributions become histograms;
// if that is not enough, the groups with the smallest totals lose their medians.
class MedianBudget {
 public:
  explicit MedianBudget(size_t bytes) : limit_(bytes) {}

 private:
  friend class Grouping;
  void enforce();

  size_t limit_;
  size_t used_ = 0;
  std::vector<Grouping*> members_;
};

// If the keys outgrow their memory, the rest of the pass only finds an upper bound on each key's total. A second pass
// then measures, from their first event on, the keys with the highest bounds, and folds the others.
class Grouping : public Accumulator {
 public:
  struct Row {
    std::string_view key;  // see decode_key()
    Moments moments;
    Median median;
    Sums sums;
    Total recorded;  // see GroupBy::recorded_time
  };
  struct Folded {
    int64_t count = 0;
    Total total = 0;
    int64_t largest_total = 0;  // no folded key has a total above this
  };

  Grouping(GroupBy by, size_t key_bytes, MedianBudget& budget);
  Grouping(const Grouping&) = delete;
  Grouping& operator=(const Grouping&) = delete;

  std::optional<report::ColumnSet> wants(const report::FrameInfo& info) const override;
  Commit prepare(const report::FrameInfo& info, std::shared_ptr<const report::Frame> frame) override;
  bool finish_pass() override;

  // Once the scan is over: the `top` rows with the largest totals, or all if it is 0, largest first. Call it once.
  std::vector<Row> take_rows(size_t top);
  size_t size() const { return groups_.size(); }
  // Of all events, folded ones included and inner ones not.
  Total outer_total() const { return outer_total_; }
  std::optional<Folded> folded() const;

 private:
  friend class MedianBudget;
  enum class Stage : uint8_t { kAllKeys, kBounding, kLargestKeys };
  struct Group {
    Distribution distribution;
    Sums sums{};
    Total recorded = 0;
  };
  using Rank = std::pair<int64_t, uint64_t>;  // a key's bound, and its hash to break ties

  void commit(const report::Frame& frame, const FrameGroups& found);
  void add(std::string_view key, const FrameGroups::Group& found, std::span<const int64_t> values);
  Rank rank_of(std::string_view key) const;
  void start_bounding();
  void fold_lower_half();

  GroupBy by_;
  size_t key_bytes_;
  MedianBudget& budget_;
  Stage stage_ = Stage::kAllKeys;
  report::Interner keys_;
  std::deque<Group> groups_;  // by key
  std::optional<TotalSketch> sketch_;
  std::optional<Rank> highest_folded_;
  int64_t count_ = 0;
  Total total_ = 0;
  Total outer_total_ = 0;
};

}  // namespace warpglass::analysis
