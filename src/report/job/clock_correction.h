#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "report/format.h"

namespace warpglass::report {

// Takes one host's times to the job's. It never changes their order.
struct ClockCorrection {
  // A line that takes `from` to `to`.
  int64_t from = 0;
  int64_t to = 0;
  double drift = 0;
  // Then these are added: the first at time 0, the next `step` later, and straight lines between.
  std::vector<int64_t> bends;
  int64_t step = 1;

  int64_t operator()(int64_t time) const {
    const int64_t since = std::clamp(wrapping_subtract(time, from), -kMaxTime, kMaxTime);
    time = to + since + static_cast<int64_t>(std::floor(drift * static_cast<double>(since)));
    if (bends.empty()) return time;
    const int64_t inside = std::clamp<int64_t>(time, 0, step * (std::ssize(bends) - 1) - 1);
    const int64_t before = bends[inside / step];
    const double rise = static_cast<double>(bends[inside / step + 1] - before) / static_cast<double>(step);
    return time + before + static_cast<int64_t>(std::floor(rise * static_cast<double>(inside % step)));
  }
};

}  // namespace warpglass::report
