// Reads another tool's SQLite file, in which any table or column may be absent.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "base/temporary.h"
#include "formats/import/io/byte_stream.h"

struct sqlite3;
struct sqlite3_stmt;

namespace warpglass::importer {

// A statement, and its current row. A column that it lacks is NULL.
class Record {
 public:
  Record(sqlite3* database, const std::string& sql);

  bool next();
  // Runs it again with this parameter.
  bool find(int64_t key);

  bool has(std::string_view column) const { return columns_.contains(column); }
  bool is_text(std::string_view column) const;
  // kNull unless it is a number.
  int64_t integer(std::string_view column) const;
  // Also a blob's bytes, or a number spelled out.
  std::string_view text(std::string_view column) const;

 private:
  int type_of(std::string_view column, int& position) const;

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  std::set<std::string> names_;
  std::unordered_map<std::string_view, int> columns_;
};

class Database {
 public:
  // `stream` is the file's content, which is copied if it is compressed.
  Database(const std::string& path, ByteStream& stream);

  bool has(std::string_view table) const { return tables_.contains(table); }
  bool has_column(std::string_view table, std::string_view column);
  Record select(std::string_view table, std::string_view clause = "");

  using Visit = std::function<void(const Record&)>;
  // Visits no row if the table is absent.
  void for_each(std::string_view table, const Visit& visit, std::string_view clause = "");
  // The same, but refuses a table that has rows and no `start` or `end`.
  void for_each_span(std::string_view table, const Visit& visit);

 private:
  void open(const std::string& uri);

  std::optional<TemporaryFile> copy_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::set<std::string, std::less<>> tables_;
};

// A table of texts, which other tables refer to by number.
class Strings {
 public:
  Strings(Database& database, std::string_view table, std::string_view key);

  // The text that the column refers to, or holds itself. It lasts through the next three calls.
  std::string_view operator()(const Record& record, std::string_view column);

 private:
  std::string_view table_;
  std::unordered_map<int64_t, std::string> loaded_;
  bool is_present_;
  std::optional<Record> lookup_;  // if they are too many to load
  std::array<std::string, 4> looked_up_;
  size_t lookups_ = 0;
};

}  // namespace warpglass::importer
