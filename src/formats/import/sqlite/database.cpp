#include "formats/import/sqlite/database.h"

#include <sqlite3.h>

#include <filesystem>

#include "base/error.h"
#include "report/schema.h"

namespace warpglass::importer {
namespace {

[[noreturn]] void refuse(sqlite3* database) {
  const int code = sqlite3_errcode(database);
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  throw Error("{} ({}){}", damaged ? "the SQLite database is damaged or cut short" : "cannot read the SQLite database",
              sqlite3_errmsg(database), damaged ? ": copy or export it again" : "");
}

std::string uri_of(const std::string& path) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(path).string()) {
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02x}", c) : std::string(1, c);
  }
  return uri;
}

// The copy says that it has no write-ahead log, or SQLite would make one beside it.
void unpack(ByteStream& stream, TemporaryFile& copy) {
  constexpr size_t kJournalModeOffset = 18;
  std::string header(kJournalModeOffset + 2, '\0');
  stream.read(header);
  copy.append(header.replace(kJournalModeOffset, 2, "\1\1"));
  stream.copy(~uint64_t{0}, [&](std::string_view bytes) { copy.append(bytes); });
  if (stream.was_cut()) throw Error("it is cut short, and part of a database cannot be read: copy it again");
}

}  // namespace

Record::Record(sqlite3* database, const std::string& sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) refuse(database);
  statement_.reset(statement);
  for (int i = 0; i < sqlite3_column_count(statement); ++i) {
    columns_.emplace(*names_.emplace(sqlite3_column_name(statement, i)).first, i);
  }
}

bool Record::next() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) refuse(sqlite3_db_handle(statement_.get()));
  return status == SQLITE_ROW;
}

bool Record::find(int64_t key) {
  sqlite3_reset(statement_.get());
  sqlite3_bind_int64(statement_.get(), 1, key);
  return next();
}

int Record::type_of(std::string_view column, int& position) const {
  const auto found = columns_.find(column);
  return found == columns_.end() ? SQLITE_NULL : sqlite3_column_type(statement_.get(), position = found->second);
}

bool Record::is_text(std::string_view column) const {
  int position = 0;
  return type_of(column, position) == SQLITE_TEXT;
}

int64_t Record::integer(std::string_view column) const {
  int position = 0;
  const int type = type_of(column, position);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_column_int64(statement_.get(), position)
                                                        : report::kNull;
}

std::string_view Record::text(std::string_view column) const {
  int position = 0;
  if (type_of(column, position) == SQLITE_NULL) return {};
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), position));
  return bytes == nullptr ? "" : std::string_view(bytes, sqlite3_column_bytes(statement_.get(), position));
}

Database::Database(const std::string& path, ByteStream& stream) : database_(nullptr, sqlite3_close) {
  if (stream.is_plain()) {
    // As immutable it needs no lock and no file beside it, so it opens in a read-only folder too.
    std::error_code absent;
    const bool has_log = std::filesystem::file_size(path + "-wal", absent) > 0 && !absent;
    open(uri_of(path) + (has_log ? "" : "?immutable=1"));
  } else {
    // SQLite keeps the file open, and looks at its content only with the first statement.
    unpack(stream, copy_.emplace([&](const std::string& name) { open(uri_of(name)); }));
  }
  // Only plain tables: a view or a virtual table could run for ever.
  for (Record tables(database_.get(), "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
       tables.next();) {
    tables_.emplace(tables.text("name"));
  }
}

void Database::open(const std::string& uri) {
  constexpr int kLongestValue = 64 << 20;
  sqlite3* database = nullptr;
  const int status =
      sqlite3_open_v2(uri.c_str(), &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  if (status != SQLITE_OK) refuse(database);
  sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, kLongestValue);
}

Record Database::select(std::string_view table, std::string_view clause) {
  return {database_.get(), fmt::format("SELECT * FROM {} {}", table, clause)};
}

bool Database::has_column(std::string_view table, std::string_view column) {
  return has(table) && select(table).has(column);
}

void Database::for_each(std::string_view table, const Visit& visit, std::string_view clause) {
  if (!has(table)) return;
  for (Record record = select(table, clause); record.next();) visit(record);
}

void Database::for_each_span(std::string_view table, const Visit& visit) {
  for (const char* column : {"start", "end"}) {
    if (has(table) && !has_column(table, column) && select(table).next()) {
      throw Error("its table {} has no column `{}`: export it again, whole", table, column);
    }
  }
  for_each(table, visit);
}

Strings::Strings(Database& database, std::string_view table, std::string_view key)
    : table_(table), is_present_(database.has(table)) {
  constexpr size_t kMostBytes = size_t{48} << 20;
  constexpr size_t kBytesForAnEntry = 80;
  if (!is_present_) return;
  size_t bytes = 0;
  for (Record record = database.select(table); bytes < kMostBytes && record.next();) {
    bytes += kBytesForAnEntry + (loaded_[record.integer(key)] = record.text("value")).size();
  }
  if (bytes >= kMostBytes) lookup_ = database.select(table, fmt::format("WHERE {} = ?", key));
}

std::string_view Strings::operator()(const Record& record, std::string_view column) {
  if (record.is_text(column)) return record.text(column);
  const int64_t id = record.integer(column);
  if (id == report::kNull) return {};
  if (!is_present_) throw Error("it has no table {}, which holds all its names: export it again, whole", table_);
  if (const auto found = loaded_.find(id); found != loaded_.end()) return found->second;
  if (!lookup_ || !lookup_->find(id)) return {};
  return looked_up_[lookups_++ % looked_up_.size()] = lookup_->text("value");
}

}  // namespace warpglass::importer
