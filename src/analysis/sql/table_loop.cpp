#include "analysis/sql/table_loop.h"

namespace warpglass::analysis::sql {
namespace {

// Rough costs, in nanoseconds.
constexpr size_t kDecodeRow = 15;
constexpr size_t kSearchFrame = 200;
constexpr size_t kRejectValue = 5;
constexpr size_t kCompareText = 60;
constexpr size_t kCopyRow = 2000;
constexpr size_t kSearchCopy = 2000;

}  // namespace

bool TableLoop::copy_would_have_paid() const {
  if (plan_.constraints.empty() || plan_.by_time) return false;
  const FrameScan::Effort& effort = scan_.effort();
  const size_t spent = effort.rows_decoded * kDecodeRow + effort.frames_searched * kSearchFrame +
                       effort.values_rejected * kRejectValue +
                       (plan_.has_text_key ? effort.rows_given * kCompareText : 0);
  return spent > tree_.rows() * kCopyRow + lookups_ * kSearchCopy;
}

void TableLoop::start(std::span<sqlite3_value*> values) {
  has_row_ = false;
  if (!make_lookup(tree_.table(), plan_, values, lookup_)) return;
  if (!copy_ && (copy_at_once_ || copy_would_have_paid())) copy_.emplace(tree_.table(), plan_, scan_);
  ++lookups_;
  in_copy_ = copy_ && copy_->start(values);
  if (!in_copy_) scan_.start(lookup_);
  next();
}

void TableLoop::give_column(size_t column, sqlite3_context* context) const {
  if (in_copy_) {
    sqlite3_result_value(context, copy_->value(column));
  } else {
    set_result(context, scan_.cell(column));
  }
}

}  // namespace warpglass::analysis::sql
