#include "cli/summary.h"

#include "cli/render/render.h"

namespace warpglass::cli {

void print_summary(const report::Report& report) { print_warnings(report.warnings()); }

}  // namespace warpglass::cli
