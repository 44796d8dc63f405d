#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "report/format.h"

namespace warpglass::report {

// Adds to a time, along straight lines between some points, and level before and after them.
struct Bends {
  struct Point {
    int64_t time;
    int64_t added;
  };
  std::vector<Point> points;

  int64_t operator()(int64_t time) const {
    if (points.empty()) return time;
    const auto next = std::ranges::upper_bound(points, time, {}, &Point::time);
    if (next == points.begin() || next == points.end())
      return time + (next == points.end() ? points.back() : *next).added;
    const Point& last = *std::prev(next);
    const double part = static_cast<double>(wrapping_subtract(time, last.time)) /
                        static_cast<double>(wrapping_subtract(next->time, last.time));
    return time + last.added + static_cast<int64_t>(std::floor(part * static_cast<double>(next->added - last.added)));
  }
};

// Takes one host's times to the job's. It never changes their order.
struct ClockCorrection {
  // A line that takes `from` to `to`, and then the bends.
  int64_t from = 0;
  int64_t to = 0;
  double drift = 0;
  Bends bends;

  int64_t operator()(int64_t time) const {
    const int64_t since = std::clamp(wrapping_subtract(time, from), -kMaxTime, kMaxTime);
    return bends(to + since + static_cast<int64_t>(std::floor(drift * static_cast<double>(since))));
  }
};

}  // namespace warpglass::report
