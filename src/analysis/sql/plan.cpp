#include "analysis/sql/plan.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/sql/database.h"

namespace warpglass::analysis::sql {
namespace {

using report::ColumnSet;
using report::Table;

std::optional<Comparison> comparison_of(int operation) {
  switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return Comparison::kEqual;
    case SQLITE_INDEX_CONSTRAINT_IS:
      return Comparison::kIs;
    case SQLITE_INDEX_CONSTRAINT_LT:
      return Comparison::kLess;
    case SQLITE_INDEX_CONSTRAINT_LE:
      return Comparison::kAtMost;
    case SQLITE_INDEX_CONSTRAINT_GT:
      return Comparison::kGreater;
    case SQLITE_INDEX_CONSTRAINT_GE:
      return Comparison::kAtLeast;
    default:
      return std::nullopt;
  }
}

bool sets_low(Comparison comparison) { return comparison != Comparison::kLess && comparison != Comparison::kAtMost; }
bool sets_high(Comparison comparison) {
  return comparison != Comparison::kGreater && comparison != Comparison::kAtLeast;
}

bool is_in_list([[maybe_unused]] sqlite3_index_info& request, [[maybe_unused]] int index) {
#if SQLITE_VERSION_NUMBER >= 3038000
  return sqlite3_vtab_in(&request, index, -1) != 0;
#else
  return false;
#endif
}

std::optional<Constraint> usable_constraint(const Table& table, sqlite3_index_info& request, int index) {
  const auto& offered = request.aConstraint[index];
  const std::optional<Comparison> comparison = comparison_of(offered.op);
  if (offered.usable == 0 || !comparison || offered.iColumn < 0) return std::nullopt;
  const report::Type type = table.columns[offered.iColumn].type;
  if (type == report::Type::kReal) return std::nullopt;
  Constraint constraint{static_cast<size_t>(offered.iColumn), *comparison, "BINARY"};
  if (!report::is_text(type)) return constraint;
  // One scan serves a whole IN list, where lookups would scan once for each item and lose the list's affinity.
  if (!is_equality(*comparison) || is_in_list(request, index)) return std::nullopt;
  constraint.collation = sqlite3_vtab_collation(&request, index);
  return constraint;
}

// The share of the table that a lookup goes through, by how it is constrained. Only their order matters much.
double visited_share(const Table& table, double rows, Plan& plan) {
  ColumnSet equal = 0;
  ColumnSet low = 0;
  ColumnSet high = 0;
  bool nearly_unique = false;
  for (const Constraint& constraint : plan.constraints) {
    const report::Column& column = table.columns[constraint.column];
    const ColumnSet bit = report::columns({constraint.column});
    if (is_equality(constraint.comparison)) {
      equal |= bit;
      nearly_unique |= table.key_columns == 0 && column.storage != report::Storage::kShape && !is_text(column.type);
    } else {
      (sets_low(constraint.comparison) ? low : high) |= bit;
    }
  }
  const ColumnSet key = (ColumnSet{1} << table.key_columns) - 1;
  if (nearly_unique || (key != 0 && (equal & key) == key)) return 1 / rows;

  const TimeColumns times(table);
  const auto has = [](ColumnSet set, size_t column) { return column != Table::kNoColumn && (set >> column & 1) != 0; };
  const bool starts_after = has(low, times.start);
  plan.by_time = (starts_after || has(low, times.end)) && (has(high, times.start) || has(high, times.end));
  if ((low & high) != 0 || (plan.by_time && starts_after)) return 0.001;
  if (plan.by_time) return 0.03;
  // Growing with the table makes the planner scan the larger side of a join, and look up in the smaller.
  if (equal != 0) return std::log2(rows + 1) / 50;
  return plan.constraints.empty() ? 1 : 0.7;
}

struct Rounded {
  int64_t down;
  int64_t up;
};

// The integers around a value as SQLite compares it with an integer column, for which text is greater than any.
Rounded rounded(sqlite3_value* value) {
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  std::unique_ptr<sqlite3_value, Release> converted;
  if (sqlite3_value_type(value) == SQLITE_TEXT) {
    converted.reset(value = sqlite3_value_dup(value));
    if (value == nullptr) throw std::bad_alloc();
    sqlite3_value_numeric_type(value);
  }
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) return {sqlite3_value_int64(value), sqlite3_value_int64(value)};
  const double real = type == SQLITE_FLOAT ? sqlite3_value_double(value) : HUGE_VAL;
  if (real >= 0x1p63) return {kLargest, kLargest};
  if (real <= -0x1p63) return {report::kNull, report::kNull};
  return {static_cast<int64_t>(std::floor(real)), static_cast<int64_t>(std::ceil(real))};
}

// Only where equal means the same bytes.
void add_text_key(const Constraint& constraint, sqlite3_value* value, std::vector<TextKey>& texts) {
  if (constraint.collation != "BINARY" || sqlite3_value_type(value) != SQLITE_TEXT) return;
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  if (text == nullptr) throw std::bad_alloc();
  texts.push_back({constraint.column, std::string(text, sqlite3_value_bytes(value))});
}

// Added without limits if the column has none yet.
Interval& interval_of(size_t column, std::vector<Interval>& intervals) {
  const auto found = std::ranges::find(intervals, column, &Interval::column);
  return found != intervals.end() ? *found : intervals.emplace_back(Interval{column});
}

}  // namespace

Plan make_plan(const Table& table, size_t rows, sqlite3_index_info& request) {
  Plan plan{request.colUsed};
  for (int i = 0; i < request.nConstraint; ++i) {
    const std::optional<Constraint> constraint = usable_constraint(table, request, i);
    if (!constraint) continue;
    plan.constraints.push_back(*constraint);
    plan.columns |= report::columns({constraint->column});
    plan.has_text_key |= is_text(table.columns[constraint->column].type);
    request.aConstraintUsage[i].argvIndex = static_cast<int>(plan.constraints.size());
  }
  const double size = static_cast<double>(rows) + 1;
  const double visited = size * visited_share(table, size, plan);
  if (plan.by_time) plan.columns |= report::columns({TimeColumns(table).start});
  plan.columns &= (ColumnSet{1} << table.columns.size()) - 1;
  request.estimatedCost = 1 + visited;
  request.estimatedRows = static_cast<int64_t>(std::ceil(visited));
  return plan;
}

bool make_lookup(const Table& table, const Plan& plan, std::span<sqlite3_value*> values, Lookup& lookup) {
  lookup.intervals.clear();
  lookup.texts.clear();
  for (size_t i = 0; i < values.size(); ++i) {
    const Constraint& constraint = plan.constraints[i];
    if (sqlite3_value_type(values[i]) == SQLITE_NULL) {
      if (constraint.comparison == Comparison::kIs) continue;
      return false;
    }
    const report::Type type = table.columns[constraint.column].type;
    if (type == report::Type::kText) add_text_key(constraint, values[i], lookup.texts);
    if (is_text(type)) continue;
    const Rounded value = rounded(values[i]);
    Interval& interval = interval_of(constraint.column, lookup.intervals);
    if (sets_low(constraint.comparison)) interval.low = std::max(interval.low, value.up);
    if (sets_high(constraint.comparison)) interval.high = std::min(interval.high, value.down);
    if (interval.low > interval.high) return false;
  }
  return true;
}

}  // namespace warpglass::analysis::sql
