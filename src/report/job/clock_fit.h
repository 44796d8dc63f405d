// Aligning clocks by nothing but the knowledge that certain events came before others.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "report/job/clock_correction.h"

namespace warpglass::report {

struct Reading {
  size_t clock;
  int64_t time;
};

// Calls its argument with each pair of readings of which the first is known to be no later. It is run a few times.
using Precedes = std::function<void(const Reading& cause, const Reading& effect)>;
using Evidence = std::function<void(const Precedes&)>;

struct FittedClock {
  ClockCorrection correction;
  int64_t offset_ns = 0;            // at its start, against the first clock that it is linked to
  std::optional<int64_t> error_ns;  // nothing unless it has evidence from both sides
};

// `starts` and `ends` bound what each clock timed; the earliest start becomes 0. A clock is left alone as far as the
// evidence allows. The others get an offset and a drift, and then bends wherever those leave an effect before its
// cause.
std::vector<FittedClock> fit_clocks(std::span<const int64_t> starts, std::span<const int64_t> ends,
                                    const Evidence& evidence);

}  // namespace warpglass::report
