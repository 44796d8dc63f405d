// Faults inside a kernel. docs/advise.md gives the rules.
#pragma once

#include <string>
#include <vector>

#include "analysis/kernel/readings.h"

namespace warpglass::analysis::advise {

struct KernelFault {
  const LaunchClass* group;
  std::string_view id;
  std::string_view title;
  std::string evidence;
  std::string advice;
  double factor;      // the share of its time that the kernel would still take; 1 for one that is at the roof
  std::string stall;  // the reason, for the finding "stall"
};

std::vector<KernelFault> kernel_faults(const RunKernels& run, const Readings& readings);

// Whether the class has the counters that all rules need.
bool is_fully_measured(const Readings& readings);

}  // namespace warpglass::analysis::advise
