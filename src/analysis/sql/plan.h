// What SQLite's planner asks of one table in a query, and what that is likely to cost.
//
// Constraints only narrow the rows that SQLite is shown. It tests each row again, so showing too many is harmless.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "report/schema.h"

namespace warpglass::analysis::sql {

enum class Comparison : uint8_t { kEqual, kIs, kLess, kAtMost, kGreater, kAtLeast };

constexpr bool is_equality(Comparison comparison) {
  return comparison == Comparison::kEqual || comparison == Comparison::kIs;
}

// A column compared with a value that comes with each lookup.
struct Constraint {
  size_t column;
  Comparison comparison;
  std::string collation;
};

struct Plan {
  report::ColumnSet columns = 0;
  std::vector<Constraint> constraints;
  bool has_text_key = false;
  bool by_time = false;  // rows are found by a span of time, which frames serve better than any index
};

// Takes the constraints that can be used, and leaves in `request` the estimates for a table of that many rows.
Plan make_plan(const report::Table& table, size_t rows, sqlite3_index_info& request);

// The values, never NULL, that an integer column may have in one lookup.
struct Interval {
  size_t column;
  int64_t low = report::kNull + 1;
  int64_t high = std::numeric_limits<int64_t>::max();
};

struct TextKey {
  size_t column;
  std::string text;
};

// What the rows of one lookup must hold, as far as frames can test it.
struct Lookup {
  std::vector<Interval> intervals;  // one for each constrained integer column
  std::vector<TextKey> texts;
};

// Fills `lookup` from the values of the plan's constraints. False if no row can match.
bool make_lookup(const report::Table& table, const Plan& plan, std::span<sqlite3_value*> values, Lookup& lookup);

// The positions of an event table's `start_ns` and `end_ns`, where it has them.
struct TimeColumns {
  explicit TimeColumns(const report::Table& table)
      : start(table.key_columns == 0 ? table.find("start_ns") : report::Table::kNoColumn),
        end(table.key_columns == 0 ? table.find("end_ns") : report::Table::kNoColumn) {}
  size_t start;
  size_t end;
};

}  // namespace warpglass::analysis::sql
