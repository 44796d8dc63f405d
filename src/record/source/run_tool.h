#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::record {

using Deadline = std::chrono::steady_clock::time_point;

// Runs a program at low priority, with a file that holds `input` as its standard input, and returns its output. Throws
// Error, with the reason, if it fails or has not finished by the deadline.
std::string run_tool(const std::vector<std::string>& command, std::string_view input, Deadline deadline);

}  // namespace warpglass::record
