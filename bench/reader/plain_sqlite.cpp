// What `query` is measured against: loads kernels and calls into ordinary SQLite tables, indexes the calls, and prints
// the one row of integers that a query gives. It has every advantage: only the columns needed, and all in memory.
#include <fmt/core.h>

#include <array>

#include "analysis/sql/database.h"
#include "base/error.h"
#include "base/text.h"
#include "report/report.h"

namespace warpglass::bench {
namespace {

namespace sql = analysis::sql;

template <class T>
void load(const report::Report& report, sqlite3* database) {
  constexpr std::array kColumns = {T::process, T::correlation, T::start_ns};
  sql::execute(database, fmt::format("CREATE TABLE {}(process INT, correlation INT, start_ns INT)", T::kTable.name));
  const auto insert = sql::prepare(database, fmt::format("INSERT INTO {} VALUES(?, ?, ?)", T::kTable.name).c_str());
  for (const report::FrameInfo& info : report.frames(T::kTable)) {
    const auto frame = report.read(info, report::columns({kColumns[0], kColumns[1], kColumns[2]}));
    for (size_t row = 0; frame && row < frame->rows; ++row) {
      int parameter = 0;
      for (const size_t column : kColumns) sql::bind_cell(insert.get(), ++parameter, frame->column(column)[row]);
      sql::step(insert.get());
      sqlite3_reset(insert.get());
    }
  }
}

void run(std::span<char*> words) {
  if (words.size() != 2) throw Error("usage: plain_sqlite REPORT SQL");
  const report::Report report(std::vector<std::string>{words[0]});
  const sql::Database database = sql::open_temporary_database();
  sql::execute(database.get(), "PRAGMA cache_size = -4000000; BEGIN");
  load<report::Kernels>(report, database.get());
  load<report::ApiCalls>(report, database.get());
  sql::execute(database.get(), "CREATE INDEX calls ON api_calls(process, correlation, start_ns)");
  const sql::Statement query = sql::prepare(database.get(), words[1]);
  if (!sql::step(query.get())) throw Error("the query gave no row");
  for (int i = 0; i < sqlite3_column_count(query.get()); ++i) {
    fmt::print("{}{}", i == 0 ? "" : ",", sqlite3_column_int64(query.get(), i));
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace warpglass::bench

int main(int argc, char** argv) {
  try {
    warpglass::bench::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    warpglass::tell(error.what());
    return 2;
  }
}
