#pragma once

#include <span>

#include "analysis/sql/database.h"
#include "analysis/sql/frame_scan.h"
#include "analysis/sql/plan.h"

namespace warpglass::analysis::sql {

// The columns that a plan uses, copied to a temporary file and indexed by its constraints. It serves the lookups that
// frames cannot, such as those by name or in no order: SQLite makes no automatic index on a virtual table.
class IndexedCopy {
 public:
  IndexedCopy(const report::Table& table, const Plan& plan, FrameScan& scan);

  // Begins a lookup, before its first row. False if these values need a scan.
  bool start(std::span<sqlite3_value*> values);
  bool next() { return step(lookup_.get()); }

  sqlite3_value* value(size_t column) const { return sqlite3_column_value(lookup_.get(), result_of_[column]); }
  int64_t row_id() const { return sqlite3_column_int64(lookup_.get(), 0); }

 private:
  void fill(FrameScan& scan, std::span<const size_t> sources);

  const report::Table& table_;
  const Plan& plan_;
  std::vector<int> result_of_;  // by column
  Database database_;
  Statement lookup_;
};

}  // namespace warpglass::analysis::sql
