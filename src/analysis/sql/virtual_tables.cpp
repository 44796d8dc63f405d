// The callbacks of SQLite's virtual-table interface.
#include "analysis/sql/virtual_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "analysis/sql/query.h"
#include "analysis/sql/table_loop.h"

namespace warpglass::analysis::sql {
namespace {

struct VirtualTable : sqlite3_vtab {
  VirtualTable(TableSource& from, const report::Table& table)
      : sqlite3_vtab{}, source(from), tree(table, from.report.frames(table)) {}

  TableSource& source;
  FrameTree tree;
  // One for each plan offered. They outlive cursors, which SQLite opens anew each time that a subquery runs.
  std::deque<TableLoop> loops;
};

struct Cursor : sqlite3_vtab_cursor {
  TableLoop* loop = nullptr;
};

TableLoop& loop_of(sqlite3_vtab_cursor* cursor) { return *static_cast<Cursor*>(cursor)->loop; }

// Exceptions must not pass through SQLite's C code.
template <class Action>
int guarded(char*& message, const Action& action) {
  try {
    action();
    return SQLITE_OK;
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  } catch (const std::exception& error) {
    sqlite3_free(message);
    message = sqlite3_mprintf("%s", error.what());
    const auto* from_sqlite = dynamic_cast<const SqliteError*>(&error);
    return from_sqlite != nullptr ? from_sqlite->code() : SQLITE_ERROR;
  }
}

int connect(sqlite3* database, void* source, int /*count*/, const char* const* words, sqlite3_vtab** result,
            char** message) {
  return guarded(*message, [&] {
    const std::string_view name = words[2];
    const report::Table& table = **std::ranges::find(report::all_tables(), name, &report::Table::name);
    const std::string declaration = fmt::format("CREATE TABLE x({})", column_definitions(table));
    if (sqlite3_declare_vtab(database, declaration.c_str()) != SQLITE_OK) throw SqliteError(database);
    *result = new VirtualTable(*static_cast<TableSource*>(source), table);
  });
}

// A module whose xCreate is its xConnect could also be queried as a table of its own name.
int create(sqlite3* database, void* source, int count, const char* const* words, sqlite3_vtab** result,
           char** message) {
  return connect(database, source, count, words, result, message);
}

int disconnect(sqlite3_vtab* table) {
  delete static_cast<VirtualTable*>(table);
  return SQLITE_OK;
}

int best_index(sqlite3_vtab* base, sqlite3_index_info* request) {
  return guarded(base->zErrMsg, [&] {
    auto& table = *static_cast<VirtualTable*>(base);
    request->idxNum = static_cast<int>(table.loops.size());
    Plan plan = make_plan(table.tree.table(), table.tree.rows(), *request);
    table.loops.emplace_back(table.tree, table.source.cache, std::move(plan), table.source.copy_at_once);
  });
}

int open_cursor(sqlite3_vtab* table, sqlite3_vtab_cursor** result) {
  return guarded(table->zErrMsg, [&] { *result = new Cursor{}; });
}

int close_cursor(sqlite3_vtab_cursor* cursor) {
  delete static_cast<Cursor*>(cursor);
  return SQLITE_OK;
}

int filter(sqlite3_vtab_cursor* cursor, int plan, const char* /*plan_text*/, int count, sqlite3_value** values) {
  static_cast<Cursor*>(cursor)->loop = &static_cast<VirtualTable*>(cursor->pVtab)->loops[plan];
  return guarded(cursor->pVtab->zErrMsg, [&] { loop_of(cursor).start({values, static_cast<size_t>(count)}); });
}

int next(sqlite3_vtab_cursor* cursor) {
  return guarded(cursor->pVtab->zErrMsg, [&] { loop_of(cursor).next(); });
}

int at_end(sqlite3_vtab_cursor* cursor) { return loop_of(cursor).has_row() ? 0 : 1; }

int column(sqlite3_vtab_cursor* cursor, sqlite3_context* context, int position) {
  loop_of(cursor).give_column(position, context);
  return SQLITE_OK;
}

int row_id(sqlite3_vtab_cursor* cursor, sqlite3_int64* result) {
  *result = loop_of(cursor).row_id();
  return SQLITE_OK;
}

constexpr sqlite3_module kModule = {.xCreate = create,
                                    .xConnect = connect,
                                    .xBestIndex = best_index,
                                    .xDisconnect = disconnect,
                                    .xDestroy = disconnect,
                                    .xOpen = open_cursor,
                                    .xClose = close_cursor,
                                    .xFilter = filter,
                                    .xNext = next,
                                    .xEof = at_end,
                                    .xColumn = column,
                                    .xRowid = row_id};

}  // namespace

std::string column_definitions(const report::Table& table) {
  std::string text;
  for (const report::Column& column : table.columns) {
    const std::string_view type = declared_type(column.type);
    text += fmt::format("{}{}{}{}", text.empty() ? "" : ", ", column.name, type.empty() ? "" : " ", type);
  }
  return text;
}

void create_virtual_tables(sqlite3* database, TableSource& source) {
  if (sqlite3_create_module(database, "report", &kModule, &source) != SQLITE_OK) throw SqliteError(database);
  // The module needs no arguments: the columns are there for people who read sqlite_master.
  for (const report::Table* table : report::all_tables()) {
    execute(database, fmt::format("CREATE VIRTUAL TABLE {} USING report({})", table->name, column_definitions(*table)));
  }
}

}  // namespace warpglass::analysis::sql
