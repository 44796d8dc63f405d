#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/result_table.h"
#include "analysis/sql/frame_cache.h"
#include "analysis/sql/frame_tree.h"

namespace warpglass::analysis::sql {

// Goes through the rows of a table that a lookup asks for, straight from its frames.
class FrameScan {
 public:
  // What all lookups so far have taken.
  struct Effort {
    size_t rows_decoded = 0;
    size_t frames_searched = 0;
    size_t values_rejected = 0;
    size_t rows_given = 0;
  };

  FrameScan(const FrameTree& tree, FrameCache& cache, report::ColumnSet columns)
      : tree_(tree), cache_(cache), columns_(columns), times_(tree.table()) {}

  // Moves to before the first row.
  void start(const Lookup& lookup);
  bool next();

  Cell cell(size_t column) const;
  // The same for a row in every scan of the table.
  int64_t row_id() const { return static_cast<int64_t>(leaf_ * report::kMaxFrameRows + row_); }

  const Effort& effort() const { return effort_; }

 private:
  void enter(size_t leaf);
  bool add_text_interval(const TextKey& key);
  void narrow_by(const Interval& interval);
  void narrow_by_time();
  bool matches() const;

  const FrameTree& tree_;
  FrameCache& cache_;
  report::ColumnSet columns_;
  TimeColumns times_;
  Effort effort_;

  Lookup lookup_;
  std::vector<size_t> leaves_;
  size_t next_leaf_ = 0;

  size_t leaf_ = ~size_t{0};
  std::shared_ptr<SearchableFrame> frame_;
  std::vector<Interval> intervals_;  // the lookup's, then its texts as numbers of the frame's strings
  const SearchableFrame::RowNumber* candidates_ = nullptr;  // null for every row
  size_t candidate_count_ = 0;
  size_t next_candidate_ = 0;
  size_t row_ = 0;
};

}  // namespace warpglass::analysis::sql
