// The reports of a run under `warpglass check`.
#pragma once

#include "analysis/stats/section.h"

namespace warpglass::analysis {

SectionMaker check_section, check_findings_section, check_kernels_section, check_notes_section;

bool has_check(const report::Report& report);
// Such a report has no timeline.
bool has_only_checks(const report::Report& report);

}  // namespace warpglass::analysis
