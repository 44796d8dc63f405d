#pragma once

#include "record/drain/context.h"

namespace warpglass::record {

// A problem that the collector met, in words and with its fix.
Note describe_trouble(spool::Problem problem, std::string_view detail);
// The flag of `record` that leaves this kernel unmeasured, ready for a shell.
std::string option_to_exclude(const std::string& symbol);

// Puts it into the reports.
void note_trouble(ProcessContext& context, const spool::Trouble& trouble, std::string_view detail);

// Events in the spool made no sense.
void note_corruption(ProcessContext& context, int64_t count);

}  // namespace warpglass::record
