// The step that a program repeats, found from the order of its GPU work alone.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/advise/graph.h"

namespace warpglass::analysis::advise {

// A step begins with work named `token` that follows work named `before`.
struct StepPattern {
  uint64_t before;
  uint64_t token;
  int64_t operations;  // in a usual step
  double usual_ns;     // the median
  double long_ns;      // four steps of five take no longer
  int64_t warm_up_steps;
};

struct FoundSteps {
  StepPattern pattern;
  std::vector<uint32_t> beginnings;  // the first work of each step after the warm-up
};

// `ends` are those of `timing`.
std::optional<FoundSteps> find_steps(const Graph& graph, const Timing& timing, const std::vector<double>& ends);

// For a later stretch of the same process.
std::vector<uint32_t> step_beginnings(const Graph& graph, const StepPattern& pattern);

}  // namespace warpglass::analysis::advise
