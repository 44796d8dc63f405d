// Read-only SQL over a report: SQLite, with a virtual table for each of the report's tables.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "analysis/result_table.h"
#include "report/report.h"

namespace warpglass::analysis::sql {

struct Limits {
  size_t heap_bytes = 256'000'000;  // SQLite's; it holds for the whole process
  size_t value_bytes = 16'000'000;  // of one text, blob or row
  size_t frame_cache_bytes = 96'000'000;
  bool copy_at_once = false;  // for tests: serve every lookup from an indexed copy
};

// Sends the rows of one statement to `sink`. Throws Error, with the cause and the names that could have been meant.
// `still_working` is called every millisecond or so, and must not throw.
void run_query(const report::Report& report, const std::string& statement, TableSink& sink, const Limits& limits = {},
               std::function<void()> still_working = {});

// The same, but `must_stop` is called every few microseconds, and ends the statement with an Error by returning true.
void run_stoppable_query(const report::Report& report, const std::string& statement, TableSink& sink,
                         std::function<bool()> must_stop);

// "INTEGER", "REAL" or "TEXT"; empty for a column that holds any of them.
std::string_view declared_type(report::Type type);

// "kernels, copies, ..."
std::string table_names();

}  // namespace warpglass::analysis::sql
