// Where kernels spend their time and why, by line and by instruction: the tables of `warpglass source`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/result_table.h"
#include "report/warnings.h"

namespace warpglass::report {
class Report;
}

namespace warpglass::analysis::source {

struct Request {
  std::string name;                // see Profile
  std::vector<std::string> views;  // empty for the usual ones
  std::vector<std::string> roots;  // the only folders that source files are read from
  std::string file;                // with `line`, the end of its path
  int64_t line = 0;                // only the code of this line, and what was inlined there
  size_t top = 0;                  // most rows in a ranking; 0 for all
  bool for_people = false;
};

struct Result {
  bool has_samples;  // false if the report has no samples or counts at all
  std::vector<ResultTable> tables;
  std::vector<report::Warning> warnings;  // beyond the report's own
};

std::vector<std::string_view> view_names();

// Throws Error for an unknown view, or a name or line that matches nothing.
Result analyse(const report::Report& report, const Request& request);

}  // namespace warpglass::analysis::source
