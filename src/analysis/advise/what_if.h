#pragma once

#include <string>

#include "analysis/filter.h"

namespace warpglass::analysis::advise {

// What if the kernels, copies and ranges that match were `speedup` times as fast?
struct WhatIf {
  // From "PATTERN=2x". Throws Error.
  explicit WhatIf(const std::string& question);

  std::string text;
  Pattern pattern;
  double speedup = 1;
};

}  // namespace warpglass::analysis::advise
