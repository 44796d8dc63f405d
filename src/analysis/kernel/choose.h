// Finding the kernels that the user means.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/kernel/run_kernels.h"

namespace warpglass::analysis {

// "fill" from "void ns::fill<float>(float*)".
std::string_view function_name(std::string_view name);

// The names of the function called `name`; or else those that hold it; or else match it as a regular expression. All,
// if it is empty.
std::set<std::string_view> names_meant(std::span<const std::string_view> names, const std::string& name);

// The classes with those names. Throws Error, with near matches, if there are none.
std::vector<const LaunchClass*> classes_named(const RunKernels& run, const std::string& name);

// The same class in another run, or else the one of that name which takes most time. May be null.
const LaunchClass* counterpart_in(const RunKernels& other, const LaunchClass& group);

struct OneLaunch {
  LaunchClass launch;
  std::vector<int64_t> measured_numbers;  // the first few launches of these classes that have counters
};

// The `number`-th launch of any of these classes, counted from 1 in the order of their starts. Throws Error.
OneLaunch one_launch(const report::Report& report, std::span<const LaunchClass* const> classes, int64_t number);

}  // namespace warpglass::analysis
