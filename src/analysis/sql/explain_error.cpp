#include "analysis/sql/explain_error.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/units.h"

namespace warpglass::analysis::sql {
namespace {

// A line for each table that the statement names.
std::string columns_of_tables_in(std::string_view statement) {
  std::string lines;
  for (const report::Table* table : report::all_tables()) {
    if (!RE2::PartialMatch(std::string(statement), fmt::format(R"((?i)\b{}\b)", table->name))) continue;
    lines += fmt::format("\n  {} has:", table->name);
    for (const report::Column& column : table->columns) lines += fmt::format(" {},", column.name);
    lines.pop_back();
  }
  return lines;
}

std::string explain_mistake(std::string_view cause, std::string_view statement) {
  std::string text = fmt::format("SQL error: {}", cause);
  if (cause.starts_with("no such table")) return text + "\n  the tables are: " + table_names();
  if (cause.starts_with("no such column") || cause.starts_with("cannot join using column")) {
    if (statement.find('"') != std::string_view::npos) text += "; text goes in single quotes, not double ones";
    return text + columns_of_tables_in(statement);
  }
  if (cause.starts_with("ambiguous column")) return text + "; put its table's name and a dot before it";
  return text;
}

}  // namespace

std::string explain_error(const SqliteError& error, std::string_view statement, const Limits& limits) {
  const std::string_view cause = error.what();
  const bool writes = cause.ends_with("may not be modified") || cause.ends_with("may not be altered") ||
                      cause.ends_with("may not be indexed");
  switch (writes ? SQLITE_READONLY : error.code()) {
    case SQLITE_AUTH:
    case SQLITE_READONLY:
      return "queries are read-only: give a SELECT, or PRAGMA table_info(TABLE)";
    case SQLITE_NOMEM:
      return fmt::format("the query passed SQL's memory limit of {}: narrow it with WHERE, or use smaller groups",
                         format_bytes(static_cast<double>(limits.heap_bytes)));
    case SQLITE_TOOBIG:
      return fmt::format("a value or a row passed SQL's length limit of {}: select less at once",
                         format_bytes(static_cast<double>(limits.value_bytes)));
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      return fmt::format("the query cannot write its temporary files ({}): set TMPDIR to a folder with room", cause);
    default:
      return explain_mistake(cause, statement);
  }
}

}  // namespace warpglass::analysis::sql
