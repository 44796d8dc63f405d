#include "analysis/sql/indexed_copy.h"

#include <fmt/core.h>

#include <array>

namespace warpglass::analysis::sql {
namespace {

std::string_view operator_of(Comparison comparison) {
  constexpr auto kOperators = std::to_array<std::string_view>({"=", "IS", "<", "<=", ">", ">="});
  return kOperators.at(static_cast<size_t>(comparison));
}

}  // namespace

// Each constrained column is stored a second time, as a NUMERIC key. Whether SQLite takes '7' and 7 for equal depends
// on where they come from, which a lookup is not told; as keys they always are, and SQLite then decides.
IndexedCopy::IndexedCopy(const report::Table& table, const Plan& plan, FrameScan& scan)
    : table_(table), plan_(plan), database_(open_temporary_database()) {
  std::vector<size_t> sources;
  std::string definitions = "row_id";
  std::string results = "row_id, NULL";
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const bool used = (plan.columns >> column & 1) != 0;
    result_of_.push_back(1 + (used ? 1 + static_cast<int>(sources.size()) : 0));
    if (!used) continue;
    sources.push_back(column);
    definitions += fmt::format(", value{}", column);
    results += fmt::format(", value{}", column);
  }
  std::string equal_keys;
  std::string other_keys;
  std::string conditions = "1";
  report::ColumnSet keyed = 0;
  for (size_t i = 0; i < plan.constraints.size(); ++i) {
    const Constraint& constraint = plan.constraints[i];
    // Both limits of a range must be on one key; two constraints on text may differ in collation.
    const bool text = is_text(table.columns[constraint.column].type);
    const std::string key = text ? fmt::format("text{}", i) : fmt::format("number{}", constraint.column);
    conditions += fmt::format(" AND {} {} ?", key, operator_of(constraint.comparison));
    (is_equality(constraint.comparison) ? equal_keys : other_keys) += key + ", ";
    if (!text && (keyed >> constraint.column & 1) != 0) continue;
    keyed |= report::columns({constraint.column});
    sources.push_back(constraint.column);
    definitions += fmt::format(", {} NUMERIC COLLATE {}", key, constraint.collation);
  }
  execute(database_.get(), fmt::format("BEGIN; CREATE TABLE copy({})", definitions));
  fill(scan, sources);
  execute(database_.get(), fmt::format("CREATE INDEX keys ON copy({}{}row_id)", equal_keys, other_keys));
  lookup_ = prepare(database_.get(),
                    fmt::format("SELECT {} FROM copy INDEXED BY keys WHERE {}", results, conditions).c_str());
}

void IndexedCopy::fill(FrameScan& scan, std::span<const size_t> sources) {
  std::string parameters = "?";
  for (size_t i = 0; i < sources.size(); ++i) parameters += ", ?";
  const Statement insert = prepare(database_.get(), fmt::format("INSERT INTO copy VALUES({})", parameters).c_str());
  for (scan.start({}); scan.next(); sqlite3_reset(insert.get())) {
    int parameter = 1;
    bind_cell(insert.get(), parameter, scan.row_id());
    for (const size_t column : sources) bind_cell(insert.get(), ++parameter, scan.cell(column));
    step(insert.get());
  }
}

bool IndexedCopy::start(std::span<sqlite3_value*> values) {
  sqlite3_reset(lookup_.get());
  for (size_t i = 0; i < values.size(); ++i) {
    // Compared with text, a real may be rounded to 15 digits first.
    const bool text = table_.columns[plan_.constraints[i].column].type == report::Type::kText;
    if (text && sqlite3_value_type(values[i]) == SQLITE_FLOAT) return false;
    if (sqlite3_bind_value(lookup_.get(), static_cast<int>(i + 1), values[i]) != SQLITE_OK) {
      throw SqliteError(database_.get());
    }
  }
  return true;
}

}  // namespace warpglass::analysis::sql
