// What to fix first: what `warpglass advise` shows, which docs/advise.md defines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/advise/what_if.h"
#include "analysis/result_table.h"
#include "analysis/scan.h"
#include "report/warnings.h"

namespace warpglass::analysis::advise {

struct Request {
  std::vector<WhatIf> what_ifs;
  size_t most_events = 0;  // of a longer run only the beginning is analysed; 0 for no limit
  size_t events_in_a_stretch = 130'000;
  Progress progress;
};

struct Finding {
  std::string_view id;
  std::string_view title;
  std::optional<double> saving_ns;  // estimated; nothing without a timeline
  std::optional<double> share;      // of the steady time without the profiler
  std::string evidence;
  std::string change;
  // Its place. Each may be empty.
  std::string range;
  std::string name;  // of the kernel, copy or call
  std::string source;
  int64_t process = report::kNull;  // only where there are several
  int64_t rank = report::kNull;     // only where that is not its process's number
};

// What the report lacks, and would sharpen the advice.
struct Gap {
  std::string what;
  std::string command;  // empty if the machine refused
};

struct Advice {
  std::vector<Finding> findings;  // the greatest saving first
  std::vector<Gap> gaps;
  // Empty without GPU work in the timeline.
  ResultTable overview;
  ResultTable time;
  ResultTable outliers;
  ResultTable critical_path;
  ResultTable what_if;
  std::vector<report::Warning> warnings;  // beyond the report's own
};

// Throws Error for a what-if that matches nothing.
Advice advise(const report::Report& report, const Request& request);

ResultTable findings_table(std::span<const Finding> findings);
ResultTable gaps_table(std::span<const Gap> gaps);

}  // namespace warpglass::analysis::advise
