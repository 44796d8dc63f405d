#pragma once

#include <sqlite3.h>

#include "analysis/sql/frame_cache.h"

namespace warpglass::analysis::sql {

// What the virtual tables read from. It must outlive their database.
struct TableSource {
  const report::Report& report;
  FrameCache cache;
  bool copy_at_once;
};

// As they stand between the brackets of CREATE TABLE.
std::string column_definitions(const report::Table& table);

// Creates a table in `database` for each of the report's.
void create_virtual_tables(sqlite3* database, TableSource& source);

}  // namespace warpglass::analysis::sql
