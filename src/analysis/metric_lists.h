// What can be measured: the tables of `warpglass metrics`.
#pragma once

#include <string>

#include "analysis/result_table.h"
#include "metrics/catalog.h"
#include "metrics/chips.h"

namespace warpglass::analysis {

// The chip's metrics and nvprof's names, where `pattern` matches the name or the meaning in any case.
ResultTable metrics_table(const metrics::ChipMetrics& chip, const std::string& pattern);

// The sections and what they cost on `chip`, which is null if there is no CUPTI to ask.
ResultTable sections_table(const metrics::ChipMetrics* chip, const std::vector<std::string>& section_files);

}  // namespace warpglass::analysis
