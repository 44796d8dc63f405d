// The reports of `stats` on runs with many ranks or threads, which docs/ranks.md defines.
#pragma once

#include "analysis/stats/section.h"

namespace warpglass::analysis {

SectionMaker efficiency_section, ranks_section, regions_section, paradigms_section;
SectionMaker messages_section, collectives_section, matrix_section, waits_section, barriers_section;

// These choose what a summary shows.
bool has_several_ranks(const report::Report& report);
bool has_parallel_regions(const report::Report& report);
bool has_openmp(const report::Report& report);

struct LabelledRun {
  std::string_view label;
  const report::Report* report;
};

// `stats --report scaling`: a row for each run, by its number of ranks.
StatsOutcome write_scaling(std::span<const LabelledRun> runs, const StatsRequest& request, TableSink& sink);

}  // namespace warpglass::analysis
