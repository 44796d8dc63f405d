#include "analysis/sql/database.h"

namespace warpglass::analysis::sql {

Database open_temporary_database() {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2("", &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  Database database(handle);
  if (code != SQLITE_OK) throw SqliteError(handle);
  execute(handle, "PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000");
  return database;
}

void execute(sqlite3* database, const std::string& statements) {
  if (sqlite3_exec(database, statements.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw SqliteError(database);
}

Statement prepare(sqlite3* database, const char* text, const char** rest) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database, text, -1, &statement, rest) != SQLITE_OK) throw SqliteError(database);
  return Statement(statement);
}

bool step(sqlite3_stmt* statement) {
  const int code = sqlite3_step(statement);
  if (code != SQLITE_ROW && code != SQLITE_DONE) throw SqliteError(sqlite3_db_handle(statement));
  return code == SQLITE_ROW;
}

void bind_cell(sqlite3_stmt* statement, int parameter, const Cell& cell) {
  int code = SQLITE_OK;
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    code = sqlite3_bind_int64(statement, parameter, *integer);
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    code = sqlite3_bind_text(statement, parameter, text->data(), static_cast<int>(text->size()), SQLITE_STATIC);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    code = sqlite3_bind_double(statement, parameter, *real);
  } else {
    code = sqlite3_bind_null(statement, parameter);
  }
  if (code != SQLITE_OK) throw SqliteError(sqlite3_db_handle(statement));
}

void set_result(sqlite3_context* context, const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    sqlite3_result_int64(context, *integer);
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    // Copied, since SQLite may keep the value after its frame has left the cache.
    sqlite3_result_text(context, text->data(), static_cast<int>(text->size()), SQLITE_TRANSIENT);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    sqlite3_result_double(context, *real);
  } else {
    sqlite3_result_null(context);
  }
}

}  // namespace warpglass::analysis::sql
