// Owners for SQLite's handles, and cells to and from its values.
#pragma once

#include <sqlite3.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "analysis/result_table.h"

namespace warpglass::analysis::sql {

class SqliteError : public std::runtime_error {
 public:
  SqliteError(int code, const std::string& message) : std::runtime_error(message), code_(code) {}
  explicit SqliteError(sqlite3* database) : SqliteError(sqlite3_errcode(database), sqlite3_errmsg(database)) {}
  int code() const { return code_; }

 private:
  int code_;
};

struct Release {
  void operator()(sqlite3* database) const { sqlite3_close_v2(database); }
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  void operator()(sqlite3_value* value) const { sqlite3_value_free(value); }
};
using Database = std::unique_ptr<sqlite3, Release>;
using Statement = std::unique_ptr<sqlite3_stmt, Release>;

// All of these throw SqliteError.

// A private database that spills to a temporary file, as do its sorts.
Database open_temporary_database();
void execute(sqlite3* database, const std::string& statements);
// The first statement of `text`, or null if it has none. `rest` is set to what follows it.
Statement prepare(sqlite3* database, const char* text, const char** rest = nullptr);
// Whether there is another row.
bool step(sqlite3_stmt* statement);
// The cell's text must last until the statement has run.
void bind_cell(sqlite3_stmt* statement, int parameter, const Cell& cell);

void set_result(sqlite3_context* context, const Cell& cell);

}  // namespace warpglass::analysis::sql
