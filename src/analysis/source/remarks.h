// What a reader must know to judge the tables.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/result_table.h"
#include "analysis/source/entries.h"
#include "report/warnings.h"

namespace warpglass::analysis::source {

// How much was sampled, in one row.
ResultTable sampling_table(const report::Report& report);
std::string sampling_note(const ResultTable& sampling, const Profile& profile);
// Where the samples miss much of the run.
std::vector<report::Warning> sampling_warnings(const ResultTable& sampling, const Profile& profile);

// What the counts cover. Empty if the entries have none.
std::string counts_note(std::span<const Entry> entries);

// Names the functions that have no counts, in which no waste can be found.
std::optional<report::Warning> uncounted_warning(const Profile& profile);

// The meaning of each stall reason that matters among the entries.
std::vector<std::string> stall_notes(std::span<const Entry> entries);

// What is lacking for these functions, and how to get it.
std::vector<report::Warning> code_warnings(const Profile& profile);

}  // namespace warpglass::analysis::source
