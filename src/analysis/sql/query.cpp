#include "analysis/sql/query.h"

#include <algorithm>
#include <initializer_list>

#include "analysis/sql/aggregates.h"
#include "analysis/sql/database.h"
#include "analysis/sql/explain_error.h"
#include "analysis/sql/regexp.h"
#include "analysis/sql/virtual_tables.h"
#include "base/error.h"

namespace warpglass::analysis::sql {
namespace {

bool is_one_of(const char* name, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](const char* other) { return sqlite3_stricmp(name, other) == 0; });
}

bool is_allowed(int action, const char* first, const char* second) {
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
      return true;
    case SQLITE_FUNCTION:
      return !is_one_of(second, {"load_extension", "fts3_tokenizer"});
    case SQLITE_PRAGMA:
      return is_one_of(first, {"table_info", "table_xinfo", "table_list", "function_list"});
    case SQLITE_UPDATE:  // asked, but not done, on first use of a table-valued function such as json_each
      return is_one_of(first, {"sqlite_master"});
    default:
      return false;
  }
}

int authorize(void* /*context*/, int action, const char* first, const char* second, const char* /*database*/,
              const char* /*trigger*/) {
  return is_allowed(action, first, second) ? SQLITE_OK : SQLITE_DENY;
}

Database open_database(TableSource& source, const Limits& limits) {
  sqlite3_hard_heap_limit64(static_cast<int64_t>(limits.heap_bytes));
  Database database = open_temporary_database();
  sqlite3* const handle = database.get();
  create_virtual_tables(handle, source);
  add_aggregates(handle);
  add_regexp(handle);
  execute(handle, "PRAGMA query_only = ON");
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);  // or a misspelt "column" would pass for text
  sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, static_cast<int>(limits.value_bytes));
  sqlite3_set_authorizer(handle, authorize, nullptr);
  return database;
}

// Called after so many of SQLite's instructions; true interrupts the statement.
struct Watcher {
  int instructions;
  std::function<bool()> call;
};

void watch(sqlite3* database, Watcher& watcher) {
  const auto call = [](void* given) { return static_cast<Watcher*>(given)->call() ? 1 : 0; };
  sqlite3_progress_handler(database, watcher.instructions, call, &watcher);
}

bool holds_a_statement(sqlite3* database, const char* text) {
  try {
    return prepare(database, text) != nullptr;
  } catch (const SqliteError&) {
    return true;
  }
}

Statement prepare_one(sqlite3* database, const std::string& text) {
  const char* rest = nullptr;
  Statement statement = prepare(database, text.c_str(), &rest);
  if (!statement) throw Error("the SQL is empty: give a statement such as 'SELECT count(*) FROM kernels'");
  if (sqlite3_stmt_readonly(statement.get()) == 0 || sqlite3_column_count(statement.get()) == 0) {
    throw SqliteError(SQLITE_READONLY, "");
  }
  if (holds_a_statement(database, rest)) throw Error("give one SQL statement at a time; more follows the first ';'");
  if (sqlite3_bind_parameter_count(statement.get()) > 0) {
    throw Error("the SQL has a parameter such as ? or $name, which would be NULL: write the value in its place");
  }
  return statement;
}

// A blob is shown in hexadecimal, which is kept in `storage`.
Cell result_cell(sqlite3_value* value, std::string& storage) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return int64_t{sqlite3_value_int64(value)};
  if (type == SQLITE_FLOAT) return sqlite3_value_double(value);
  const auto* data = static_cast<const char*>(sqlite3_value_blob(value));
  const size_t size = sqlite3_value_bytes(value);
  if (size == 0) return std::string_view("");
  if (data == nullptr) throw SqliteError(SQLITE_NOMEM, "");
  if (type == SQLITE_TEXT) return std::string_view(data, size);
  storage.clear();
  for (const char byte : std::string_view(data, size)) storage += fmt::format("{:02X}", static_cast<uint8_t>(byte));
  return storage;
}

void send_rows(sqlite3_stmt* statement, TableSink& sink) {
  bool has_row = step(statement);  // most failures come here, before anything is written
  const int count = sqlite3_column_count(statement);
  TableHead head{"query"};
  for (int i = 0; i < count; ++i) {
    const char* name = sqlite3_column_name(statement, i);
    if (name == nullptr) throw SqliteError(SQLITE_NOMEM, "");
    head.columns.push_back({name});
  }
  sink.begin(head);
  std::vector<Cell> cells(count);
  std::vector<std::string> storage(count);
  for (; has_row; has_row = step(statement)) {
    for (int i = 0; i < count; ++i) cells[i] = result_cell(sqlite3_column_value(statement, i), storage[i]);
    sink.row(cells);
  }
  sink.end({});
}

void run_watched(const report::Report& report, const std::string& statement, TableSink& sink, const Limits& limits,
                 Watcher watcher) {
  TableSource source{report, {report, limits.frame_cache_bytes}, limits.copy_at_once};
  try {
    const Database database = open_database(source, limits);
    watch(database.get(), watcher);
    send_rows(prepare_one(database.get(), statement).get(), sink);
  } catch (const SqliteError& error) {
    throw Error("{}", explain_error(error, statement, limits));
  }
}

}  // namespace

void run_query(const report::Report& report, const std::string& statement, TableSink& sink, const Limits& limits,
               std::function<void()> still_working) {
  const auto tell_and_go_on = [&] {
    if (still_working) still_working();
    return false;
  };
  run_watched(report, statement, sink, limits, {20'000, tell_and_go_on});
}

void run_stoppable_query(const report::Report& report, const std::string& statement, TableSink& sink,
                         std::function<bool()> must_stop) {
  // One instruction may work on a value of many megabytes, so few may pass between calls.
  run_watched(report, statement, sink, {}, {50, std::move(must_stop)});
}

std::string_view declared_type(report::Type type) {
  switch (type) {
    case report::Type::kReal:
      return "REAL";
    case report::Type::kText:
      return "TEXT";
    case report::Type::kScalar:
      return "";
    default:
      return "INTEGER";
  }
}

std::string table_names() {
  std::string names;
  for (const report::Table* table : report::all_tables()) (names += names.empty() ? "" : ", ") += table->name;
  return names;
}

}  // namespace warpglass::analysis::sql
