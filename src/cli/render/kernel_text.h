#pragma once

#include "analysis/kernel/view.h"
#include "cli/render/page.h"

namespace warpglass::cli {

// Sections that were not collected get one line at the end, unless they were asked for by name.
void write_kernel(const analysis::KernelView& view, bool sections_were_named, Page& page);

}  // namespace warpglass::cli
