// The command lines of nvprof, Nsight Systems and Nsight Compute. See docs/moving.md.
#pragma once

#include <string>
#include <vector>

namespace warpglass::fronts {

// Each takes the words after the tool's name, and returns the exit status. They throw Error.
int run_nvprof(const std::vector<std::string>& words);
int run_nsys(const std::vector<std::string>& words);
int run_ncu(const std::vector<std::string>& words);

}  // namespace warpglass::fronts
