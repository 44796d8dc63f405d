// Advice as people read it.
#pragma once

#include <span>

#include "analysis/advise/advise.h"
#include "cli/render/output.h"

namespace warpglass::cli {

// `left_out` more were found.
void write_findings(std::span<const analysis::advise::Finding> findings, size_t left_out, Output& output);
void write_advice_text(const analysis::advise::Advice& advice, size_t top, Output& output);
void write_advice_markdown(const analysis::advise::Advice& advice, size_t top,
                           std::span<const report::Warning> warnings, Output& output);

}  // namespace warpglass::cli
