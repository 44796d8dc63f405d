// The one clock of all events, CUPTI's included: nanoseconds since `record` started the program. It never steps.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace warpglass::spool {

constexpr const char* kOriginVariable = "WARPGLASS_ORIGIN";

inline int64_t clock_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// `record` sets this, and profiled processes read it from their environment.
inline int64_t clock_origin = [] {
  const char* text = std::getenv(kOriginVariable);
  return text == nullptr ? 0 : std::strtoll(text, nullptr, 10);
}();

inline int64_t now() { return clock_ns(CLOCK_MONOTONIC) - clock_origin; }

}  // namespace warpglass::spool
