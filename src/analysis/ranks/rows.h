#pragma once

#include <fmt/core.h>

#include "analysis/stats/section.h"
#include "base/units.h"

namespace warpglass::analysis::ranks {

// Takes a table's rows, each built together with the columns, and keeps as many as are wanted.
class Rows {
 public:
  Rows(StatsRun& run, TableHead head) : run_(run), head_(std::move(head)) {}

  // Without rows a report gives one that is not real, for the sake of the columns.
  void end_row(bool is_real = true) {
    has_columns_ = true;
    if (is_real && count_++ == 0) run_.sink.begin(head_);
    if (is_real && (run_.request.top == 0 || count_ <= run_.request.top)) run_.sink.row(cells_);
    cells_.clear();
  }
  void add(std::string_view name, Unit unit, std::string_view heading, Cell cell, Shown shown = Shown::kAlways) {
    if (!has_columns_) head_.columns.push_back({std::string(name), unit, std::string(heading), shown});
    cells_.push_back(cell);
  }
  void time(std::string_view name, std::string_view heading, Total ns, Shown shown = Shown::kAlways) {
    add(name, Unit::kDuration, heading, total_cell(ns), shown);
  }
  void bytes(std::string_view name, std::string_view heading, Total bytes, Shown shown = Shown::kAlways) {
    add(name, Unit::kBytes, heading, total_cell(bytes), shown);
  }
  void count(std::string_view name, std::string_view heading, int64_t count, Shown shown = Shown::kAlways) {
    add(name, Unit::kCount, heading, count, shown);
  }

  // Calls `fill` for each item, or for `none` if there are no items.
  template <class Items, class Fill>
  void each(const Items& items, Fill fill, const typename Items::value_type& none = {}) {
    for (const auto& item : items) {
      fill(item);
      end_row();
    }
    if (!items.empty()) return;
    fill(none);
    end_row(false);
  }

  void caveat(std::string code, std::string message) { run_.add_caveat(std::move(code), std::move(message), notes); }

  void finish() {
    if (count_ == 0) return run_.write_empty(head_, false, notes);
    const Filter& filter = run_.request.filter;
    if (!filter.range.empty() || !filter.devices.empty() || (!filter.name.empty() && head_.name != "regions")) {
      caveat("filter_not_applied",
             "The reports on ranks take only --from, --to and --process, and regions also takes --name.");
    }
    if (const size_t top = run_.request.top; top > 0 && count_ > top)
      notes.insert(notes.begin(), fmt::format("... and {} more", format_count(static_cast<int64_t>(count_ - top))));
    run_.sink.end(notes);
  }

  std::vector<std::string> notes;

 private:
  StatsRun& run_;
  TableHead head_;
  std::vector<Cell> cells_;
  size_t count_ = 0;
  bool has_columns_ = false;
};

}  // namespace warpglass::analysis::ranks
