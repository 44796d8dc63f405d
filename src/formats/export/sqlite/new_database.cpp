#include "formats/export/sqlite/new_database.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/plain_text.h"

namespace warpglass::exporter {

using namespace analysis::sql;

Inserter& Inserter::bind(std::initializer_list<Value> values) {
  std::string room;
  for (const Value& value : values) {
    const auto* text = std::get_if<std::string_view>(&value.cell);
    if (text == nullptr) {
      bind_cell(statement_.get(), ++bound_, value.cell);
      continue;
    }
    const std::string_view valid = as_utf8(*text, room);
    const int size = static_cast<int>(valid.size());
    if (sqlite3_bind_text(statement_.get(), ++bound_, valid.data(), size, SQLITE_TRANSIENT) != SQLITE_OK) {
      throw SqliteError(sqlite3_db_handle(statement_.get()));
    }
  }
  return *this;
}

void Inserter::insert(std::initializer_list<Value> values) {
  bind(values);
  if (bound_ != sqlite3_bind_parameter_count(statement_.get())) throw std::logic_error("a row lacks some values");
  step(statement_.get());
  sqlite3_reset(statement_.get());
  bound_ = 0;
}

NewDatabase::NewDatabase(const std::filesystem::path& path) {
  sqlite3* handle = nullptr;
  // No other process knows of the file, and cluster file systems often have no locks.
  constexpr int kFlags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  const int code = sqlite3_open_v2(path.c_str(), &handle, kFlags, "unix-none");
  database_.reset(handle);
  if (code != SQLITE_OK) throw SqliteError(handle);
  execute(handle, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
}

Inserter NewDatabase::create(std::string_view table, std::string_view columns) {
  execute(database_.get(), fmt::format("CREATE TABLE {} ({})", table, columns));
  std::string places = "?";
  for (auto more = std::ranges::count(columns, ','); more > 0; --more) places += ", ?";
  return Inserter(prepare(database_.get(), fmt::format("INSERT INTO {} VALUES ({})", table, places).c_str()));
}

void NewDatabase::commit() { execute(database_.get(), "COMMIT"); }

}  // namespace warpglass::exporter
