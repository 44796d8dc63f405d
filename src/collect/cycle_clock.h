// spool::now() for the price of one read of the cycle counter.
#pragma once

#include <cstdint>

namespace warpglass::collect {

// Not ordered with the instructions around it.
inline uint64_t read_cycles() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t cycles = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(cycles));
  return cycles;
#else
  return 0;
#endif
}

// Counts on from a reading of the real clock, for at most 100 microseconds. So it follows NTP, and a counter that
// jumps or changes its rate costs little. It runs behind by part of one such reading, and never ahead.
// For one thread, and not reentrant.
class CycleClock {
 public:
  int64_t now() {
    if (span_ != 0) [[likely]] {
      const uint64_t elapsed = read_cycles() - anchor_.cycles;
      if (elapsed < span_) [[likely]]
        return anchor_.ns + static_cast<int64_t>(elapsed * rate_ >> kRateBits);
    }
    return set_anchor();
  }

 private:
  struct Reading {
    uint64_t cycles = 0;
    int64_t ns = 0;
  };
  static constexpr int kRateBits = 32;

  int64_t set_anchor();
  void measure_rate();

  Reading anchor_;
  uint64_t span_ = 0;  // cycles for which the anchor holds
  uint64_t rate_ = 0;  // nanoseconds for each cycle, in fixed point
  Reading rate_start_;
  uint64_t span_at_rate_ = 0;  // 0 unless the last two rates agreed
};

}  // namespace warpglass::collect
