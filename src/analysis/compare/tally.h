#pragma once

#include "analysis/compare/noise.h"

namespace warpglass::analysis::compare {

// Some events of one run, added up.
struct Tally {
  double count = 0;
  double total_ns = 0;
  double longest_ns = 0;
  double bytes = 0;
  double variance = 0;  // of the total, if events of one shape are independent

  // Parts of the total, which repeat better or worse than the host's work that is the rest.
  double gpu_ns = 0;
  double operations = 0;  // that make up gpu_ns
  double erratic_ns = 0;  // such as starting CUDA

  void add(const Tally& other);

  Sample total() const;
  // There must be events.
  Sample mean() const { return total().scaled(1 / count); }
};

}  // namespace warpglass::analysis::compare
