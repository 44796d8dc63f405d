// Column values that every writer must compute in the same way.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/tables.h"

namespace warpglass::report {

// `kernels.class`: equal in every process and run, and small enough for a JSON number.
int64_t launch_class(const Kernels::Row& kernel);

// A `range_path` is names joined by '/', outermost first, with a backslash before any '/' or '\' in a name.
void append_to_range_path(std::string& path, std::string_view name);
std::vector<std::string> split_range_path(std::string_view path);

}  // namespace warpglass::report
