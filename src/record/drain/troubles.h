#pragma once

#include "record/drain/context.h"

namespace warpglass::record {

// Puts a problem that the collector met into words, with its fix, and into the reports.
void note_trouble(ProcessContext& context, const spool::Trouble& trouble, std::string_view detail);

// Events in the spool made no sense.
void note_corruption(ProcessContext& context, int64_t count);

}  // namespace warpglass::record
