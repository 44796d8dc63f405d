#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "analysis/sql/plan.h"
#include "report/report.h"

namespace warpglass::analysis::sql {

// A decoded frame, and what makes repeated lookups in it quick.
class SearchableFrame {
 public:
  using RowNumber = uint16_t;

  explicit SearchableFrame(std::shared_ptr<const report::Frame> frame) : frame_(std::move(frame)) {}

  const report::Frame& frame() const { return *frame_; }
  // Sorting a column pays only from the second lookup on.
  bool first_lookup() { return !std::exchange(looked_up_, true); }
  // In the order of that column's values.
  std::span<const RowNumber> rows_within(const Interval& interval);
  int64_t longest_event(const TimeColumns& times);

 private:
  std::shared_ptr<const report::Frame> frame_;
  bool looked_up_ = false;
  std::vector<std::vector<RowNumber>> orders_;  // by column
  std::optional<int64_t> longest_event_;
};

// Keeps the frames that were used last, up to a size.
class FrameCache {
 public:
  FrameCache(const report::Report& report, size_t capacity_bytes) : report_(report), capacity_(capacity_bytes) {}

  // Null if the frame is damaged.
  std::shared_ptr<SearchableFrame> get(const report::FrameInfo& info, report::ColumnSet columns);

  size_t rows_decoded() const { return rows_decoded_; }

 private:
  using Key = std::pair<const report::FrameInfo*, report::ColumnSet>;
  struct Entry {
    Key key;
    std::shared_ptr<SearchableFrame> frame;
    size_t bytes = 0;
  };
  Entry load(const Key& key);

  const report::Report& report_;
  size_t capacity_;
  size_t bytes_ = 0;
  size_t rows_decoded_ = 0;
  std::list<Entry> entries_;  // the last used first
  std::map<Key, std::list<Entry>::iterator> positions_;
};

}  // namespace warpglass::analysis::sql
