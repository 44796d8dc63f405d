#pragma once

#include <string_view>

namespace warpglass::importer {

// CUPTI's name for what Nsight Compute's details page calls `label`, or else the label.
std::string_view ncu_metric_name(std::string_view label, std::string_view unit);

}  // namespace warpglass::importer
