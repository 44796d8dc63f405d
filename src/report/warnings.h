#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/tables.h"

namespace warpglass::report {

// Something that every output of a report must pass on to its reader.
struct Warning {
  std::string code;
  std::string message;
  bool incomplete = false;  // data is missing because of it
};

// What went wrong while recording, once for each condition however many processes met it.
std::vector<Warning> recording_warnings(std::span<const Processes::Row> processes, std::span<const Notes::Row> notes);

// For a file without an end. `rank` may be kNull, and so is `complete_ns` if it vouches for no time.
Warning cut_short_warning(const std::string& path, int64_t rank, int64_t complete_ns);

// For a file whose run began `gap_ns` after that of an earlier one had ended.
Warning separate_runs_warning(const std::string& earlier, const std::string& later, int64_t gap_ns);

}  // namespace warpglass::report
