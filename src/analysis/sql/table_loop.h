#pragma once

#include <optional>
#include <span>

#include "analysis/sql/frame_scan.h"
#include "analysis/sql/indexed_copy.h"

namespace warpglass::analysis::sql {

// One use of a table in a query; on the inner side of a join it is started again for each outer row.
//
// It reads the frames until that has cost as much as an indexed copy would have, and then makes one. So a join costs
// at most a few times what it would in an ordinary database, and usually far less.
class TableLoop {
 public:
  TableLoop(const FrameTree& tree, FrameCache& cache, Plan plan, bool copy_at_once)
      : tree_(tree), plan_(std::move(plan)), scan_(tree, cache, plan_.columns), copy_at_once_(copy_at_once) {}
  TableLoop(const TableLoop&) = delete;
  TableLoop& operator=(const TableLoop&) = delete;

  // Moves to the first row for these values of the plan's constraints.
  void start(std::span<sqlite3_value*> values);
  void next() { has_row_ = in_copy_ ? copy_->next() : scan_.next(); }
  bool has_row() const { return has_row_; }

  void give_column(size_t column, sqlite3_context* context) const;
  int64_t row_id() const { return in_copy_ ? copy_->row_id() : scan_.row_id(); }

 private:
  bool copy_would_have_paid() const;

  const FrameTree& tree_;
  Plan plan_;
  FrameScan scan_;
  bool copy_at_once_;
  std::optional<IndexedCopy> copy_;
  Lookup lookup_;
  size_t lookups_ = 0;
  bool in_copy_ = false;
  bool has_row_ = false;
};

}  // namespace warpglass::analysis::sql
