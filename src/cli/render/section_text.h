#pragma once

#include "analysis/kernel/view.h"
#include "cli/render/page.h"

namespace warpglass::cli {

// A section's figures and tables with their meanings, and a note on those that have no value.
void write_section(const analysis::SectionView& section, bool has_baseline, Page& page);

void write_metrics(std::span<const analysis::MetricView> metrics, bool has_baseline, Page& page);

}  // namespace warpglass::cli
