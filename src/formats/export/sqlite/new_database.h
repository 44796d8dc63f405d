#pragma once

#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>

#include "analysis/sql/database.h"
#include "report/schema.h"

namespace warpglass::exporter {

// A value for a column, in which kNull and null text are NULL.
struct Value {
  // NOLINTBEGIN(google-explicit-constructor): rows are written as plain lists
  Value(int64_t integer) : cell(analysis::stored(integer)) {}
  Value(std::string_view text) : cell(analysis::stored(text)) {}
  Value(analysis::Cell any) : cell(any) {}
  // NOLINTEND(google-explicit-constructor)

  analysis::Cell cell;
};

// Adds rows to one table. It must not outlive its database.
class Inserter {
 public:
  explicit Inserter(analysis::sql::Statement statement) : statement_(std::move(statement)) {}

  // A row is the values of any number of calls to bind(), and then those given to insert(). Text is made valid UTF-8.
  Inserter& bind(std::initializer_list<Value> values);
  void insert(std::initializer_list<Value> values = {});

 private:
  analysis::sql::Statement statement_;
  int bound_ = 0;
};

// A database that is written once, in one transaction. All throw SqliteError.
class NewDatabase {
 public:
  explicit NewDatabase(const std::filesystem::path& path);

  // `columns` is as in CREATE TABLE, with no comma but between them.
  Inserter create(std::string_view table, std::string_view columns);
  void commit();

 private:
  analysis::sql::Database database_;
};

}  // namespace warpglass::exporter
