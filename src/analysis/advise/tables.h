#pragma once

#include "analysis/advise/advise.h"
#include "analysis/advise/run_study.h"

namespace warpglass::analysis::advise {

// Fills in the tables of `advice`. All but that of the what-ifs describe the process that sets the pace.
void add_tables(const RunStudy& run, const Questions& questions, const RecordedTime& time, Advice& advice);

}  // namespace warpglass::analysis::advise
