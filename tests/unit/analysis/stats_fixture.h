#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/stats/stats.h"
#include "report/writer.h"
#include "support/scratch_folder.h"

namespace warpglass::analysis {

// What `stats` gave.
struct Stats : StatsOutcome {
  std::vector<ResultTable> tables;

  const ResultTable& table(std::string_view name) const {
    return tables.at(std::ranges::find(tables, name, [](const auto& each) { return each.head().name; }) -
                     tables.begin());
  }
  int64_t integer(std::string_view name, std::string_view column, size_t row = 0) const {
    return std::get<int64_t>(table(name).at(row, column));
  }
  double real(std::string_view name, std::string_view column, size_t row = 0) const {
    return std::get<double>(table(name).at(row, column));
  }
  bool is_null(std::string_view name, std::string_view column, size_t row = 0) const {
    return table(name).at(row, column) == Cell();
  }
  std::vector<std::string> texts(std::string_view name, std::string_view column) const {
    std::vector<std::string> result;
    for (size_t row = 0; row < table(name).size(); ++row) {
      result.emplace_back(std::get<std::string_view>(table(name).at(row, column)));
    }
    return result;
  }
  std::vector<std::string> codes() const {
    std::vector<std::string> result;
    for (const auto* list : {&warnings, &caveats}) {
      for (const report::Warning& warning : *list) result.push_back(warning.code);
    }
    return result;
  }
};

inline Stats stats_of(const std::string& path, StatsRequest request) {
  if (request.reports.empty()) request.reports = {"all"};
  TableCollector collector;
  StatsOutcome outcome = write_stats(report::Report({&path, 1}), request, collector);
  return {std::move(outcome), collector.tables()};
}

// Add rows to `writer`, and then ask for `stats()`.
class StatsTest : public ::testing::Test {
 protected:
  Stats stats(StatsRequest request = {}) {
    if (!std::exchange(finished_, true)) writer.finish();
    return stats_of(path, std::move(request));
  }

  void run_lasts(int64_t end_ns) {
    writer.add(report::Recordings::Row{.recording = "r", .start_ns = 0, .end_ns = end_ns});
  }

  void kernel(std::string_view name, int64_t start, int64_t end, int64_t device = 0, std::string_view range_path = "") {
    writer.add(report::Kernels::Row{
        .start_ns = start, .end_ns = end, .name = name, .process = device, .device = device, .range_path = range_path});
  }

  testing::ScratchFolder folder;
  std::string path = folder.path("run.wgr");
  report::FileWriter writer{path};

 private:
  bool finished_ = false;
};

}  // namespace warpglass::analysis
