// The flags of `record` that tie GPU time to source lines.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "record/options.h"

namespace warpglass::report {
class Report;
}

namespace warpglass::cli {

void declare_source_flags(Arguments& arguments, record::SourceOptions& options);
// Throws Error for flags that do not go together.
void check_source_flags(const record::Options& options);

// The hottest lines, on standard error, if there are samples.
void print_source_summary(const report::Report& report);

// For `--source-root`, here and in `source`. Throws Error unless each is a folder.
void check_source_roots(const std::vector<std::string>& roots);

}  // namespace warpglass::cli
