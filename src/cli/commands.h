// The commands, and what one offers another. Each has a file of its own, but for `start` and `stop`.
#pragma once

#include "cli/command_line.h"

namespace warpglass::cli {

Action declare_record(Arguments& arguments);
int run_record_rank(const std::vector<std::string>& words);
int run_record_running(const std::vector<std::string>& words);
int run_far_side(const std::vector<std::string>& words);
Action declare_container(Arguments& arguments);
Action declare_start(Arguments& arguments);
Action declare_stop(Arguments& arguments);
Action declare_stats(Arguments& arguments);
Action declare_source(Arguments& arguments);
Action declare_advise(Arguments& arguments);
Action declare_diff(Arguments& arguments);
Action declare_gate(Arguments& arguments);
Action declare_query(Arguments& arguments);
Action declare_view(Arguments& arguments);
Action declare_export(Arguments& arguments);
Action declare_check(Arguments& arguments);
Action declare_doctor(Arguments& arguments);
Action declare_kernel(Arguments& arguments);
Action declare_metrics(Arguments& arguments);

// For `record --list-sections`: prints the sections, with those in `section_files`, on standard output.
void print_sections(const std::vector<std::string>& section_files);

// The chip of that GPU, or of the first; or where there is none, a common chip, which a message names.
std::string chip_here(std::optional<int64_t> device);

}  // namespace warpglass::cli
