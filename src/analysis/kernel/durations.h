// How the durations of a class's launches are spread, and how they drift over the run.
#pragma once

#include <span>
#include <vector>

#include "analysis/distribution.h"
#include "analysis/kernel/launch_class.h"

namespace warpglass::report {
class Report;
}

namespace warpglass::analysis {

struct Durations {
  // The launches that began in one stretch of the run.
  struct Stretch {
    int64_t first_start_ns = INT64_MAX;
    int64_t last_start_ns = INT64_MIN;
    int64_t count = 0;
    int64_t min_ns = INT64_MAX;
    int64_t max_ns = 0;
    double total_ns = 0;
  };

  Moments moments;  // with no launch in the timeline its count is 0, and the rest is empty
  Median median;
  int64_t slowest_start_ns = 0;
  // counts[i] launches took from edges[i] up to, but without, edges[i + 1].
  std::vector<double> edges;
  std::vector<int64_t> counts;
  bool logarithmic = false;
  std::vector<Stretch> drift;  // in order; none is empty
};

// One for each class. Reads the kernels twice.
std::vector<Durations> durations_of(const report::Report& report, std::span<const LaunchClass> classes);

}  // namespace warpglass::analysis
