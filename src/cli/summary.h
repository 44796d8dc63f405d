#pragma once

#include "report/report.h"

namespace warpglass::cli {

// Prints on standard error where the run's time went, briefly, and then the report's warnings. If standard error
// cannot be written, nothing is printed and nothing is thrown.
void print_summary(const report::Report& report);
// The first findings of `advise`, which end it.
void print_first_advice(const report::Report& report);

}  // namespace warpglass::cli
