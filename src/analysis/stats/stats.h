// The reports of `warpglass stats`, which docs/stats.md defines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/result_table.h"
#include "analysis/scan.h"

namespace warpglass::analysis {

struct ReportName {
  std::string_view name;
  bool is_default;
};
std::vector<ReportName> stats_reports();

// Only tests need other values.
struct StatsLimits {
  size_t median_bytes = size_t{64} << 20;  // shared by all reports
  size_t key_bytes = size_t{256} << 20;    // divided among them
  size_t timeline_edges = 6'000'000;
  size_t threads = 0;
};

struct StatsRequest {
  std::vector<std::string> reports;  // names, or "all"; none for the default ones
  Filter filter;
  size_t top = 0;             // the most rows in a table; 0 for all
  bool skip_empty = false;    // leave out tables without rows
  bool add_optional = false;  // also the main reports of whatever optional data there is
  Progress progress;
  StatsLimits limits;
};

struct StatsOutcome {
  // The report's own, and one if the filter matches nothing.
  std::vector<report::Warning> warnings;
  // What the reader of a table must know. Each is also a note of the first table that it concerns.
  std::vector<report::Warning> caveats;
};

// The reports that `names` stand for, each once. Throws Error for an unknown one.
std::vector<std::string> resolve_reports(std::span<const std::string> names);

// Sends `sink` one table for each report, in the order asked for.
StatsOutcome write_stats(const report::Report& report, const StatsRequest& request, TableSink& sink);

}  // namespace warpglass::analysis
