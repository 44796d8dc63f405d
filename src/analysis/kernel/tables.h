// Views of kernels as flat tables.
#pragma once

#include <span>
#include <vector>

#include "analysis/kernel/view.h"
#include "analysis/result_table.h"

namespace warpglass::analysis {

// One line for each class. This is also the `counters` report of `stats`.
ResultTable class_lines(const RunKernels& run, std::span<const LaunchClass* const> classes,
                        const metrics::Catalog& catalog);

// A row for each class and metric. This is also the `metrics` report of `stats`.
ResultTable metric_lines(std::span<const KernelView> views);

// "kernels", "figures", "metrics" and "occupancy".
std::vector<ResultTable> view_tables(std::span<const KernelView> views, const metrics::Catalog& catalog);

}  // namespace warpglass::analysis
