#pragma once

#include <map>
#include <string>

#include "analysis/kernel/run_kernels.h"

namespace warpglass::analysis {

// The launch__ and device__ metrics of a class, which need no counters. Those that cannot be worked out are absent.
std::map<std::string, double> computed_metrics(const RunKernels& run, const LaunchClass& group);

}  // namespace warpglass::analysis
