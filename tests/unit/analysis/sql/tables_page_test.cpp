// docs/tables.md is made from the schema, here.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "analysis/sql/query.h"
#include "base/file.h"

namespace warpglass::analysis::sql {
namespace {

constexpr std::string_view kIntroduction =
    R"(<!-- Generated from src/report/tables.h by tests/unit/analysis/sql/tables_page_test.cpp. -->
# Tables

These are the tables of a report, as [`warpglass query`](query.md) shows them. `start_ns`, `end_ns` and other instants
are nanoseconds from the run's start, unless they have `unix` in their name. A value that is unknown or does not apply
is NULL. A column of type "any" holds an integer, a real or text.
)";

std::string tables_page() {
  std::string page(kIntroduction);
  for (const report::Table* table : report::all_tables()) {
    page +=
        fmt::format("\n## `{}`\n\n{}.\n\n| column | type | meaning |\n|---|---|---|\n", table->name, table->meaning);
    for (const report::Column& column : table->columns) {
      const std::string_view type = declared_type(column.type);
      page += fmt::format("| `{}` | {} | {} |\n", column.name, type.empty() ? "any" : type, column.meaning);
    }
  }
  return page;
}

TEST(TablesPage, IsUpToDate) {
  const std::string path = WARPGLASS_SOURCE_DIR "/docs/tables.md";
  if (std::getenv("WARPGLASS_UPDATE_DOCS") != nullptr) std::ofstream(path) << tables_page();
  EXPECT_TRUE(read_file(path) == tables_page())
      << "docs/tables.md is stale. Regenerate it with:\n"
         "  WARPGLASS_UPDATE_DOCS=1 build/tests/analysis_test --gtest_filter='TablesPage.*'";
}

}  // namespace
}  // namespace warpglass::analysis::sql
