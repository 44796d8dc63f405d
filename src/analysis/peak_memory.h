#pragma once

#include <map>
#include <optional>

#include "analysis/filter.h"
#include "analysis/total.h"

namespace warpglass::analysis {

// The most device memory that the processes held at one time.
struct PeakMemory {
  std::optional<Total> all_devices;  // nothing if no allocation was recorded
  std::map<int64_t, Total> by_device;
};

// Of the filter it heeds time, devices and processes.
PeakMemory peak_memory(const report::Report& report, const Filter& filter);

}  // namespace warpglass::analysis
