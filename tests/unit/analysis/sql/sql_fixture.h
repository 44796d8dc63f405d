#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "analysis/sql/query.h"
#include "report/writer.h"
#include "support/error_message.h"
#include "support/scratch_folder.h"

namespace warpglass::analysis::sql {

using Lines = std::vector<std::string>;
using ::testing::AllOf;
using ::testing::HasSubstr;

// Spelt so that the type shows: NULL, 7, 7.0, '7'.
inline std::string literal(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&cell)) {
    const std::string digits = fmt::format("{}", *real);
    return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
  }
  if (const auto* text = std::get_if<std::string_view>(&cell)) return fmt::format("'{}'", *text);
  return "NULL";
}

class SqlTest : public ::testing::Test {
 protected:
  template <class AddRows>
  void write_report(const AddRows& add_rows) {
    report::FileWriter writer(folder_.path("run.wgr"));
    add_rows(writer);
    writer.finish();
    open_report();
  }
  void open_report() { report_ = std::make_unique<report::Report>(Lines{folder_.path("run.wgr")}); }

  // A line for each row, of literals joined by '|'.
  Lines rows(const std::string& statement) const {
    TableCollector collector;
    run_query(*report_, statement, collector, limits_);
    const ResultTable& table = collector.tables().at(0);
    Lines lines(table.size());
    for (size_t i = 0; i < table.size(); ++i) {
      for (const Cell& cell : table.row(i)) lines[i] += (lines[i].empty() ? "" : "|") + literal(cell);
    }
    return lines;
  }
  std::string row(const std::string& statement) const { return rows(statement).at(0); }
  std::string failure(const std::string& statement) const {
    return testing::error_message([&] { rows(statement); });
  }

  testing::ScratchFolder folder_;
  std::unique_ptr<report::Report> report_;
  Limits limits_;
};

}  // namespace warpglass::analysis::sql
