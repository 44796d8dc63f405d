#include "collect/cycle_clock.h"

#include <cmath>
#include <utility>

#include "collect/settings.h"
#include "spool/clock.h"

namespace warpglass::collect {
namespace {

constexpr double kSpanNs = 100'000;
constexpr int64_t kRatePeriodNs = 2'000'000;
constexpr double kRateTolerance = 0.0002;
// Two readings further apart than this were interrupted.
constexpr int64_t kWidestAnchorNs = 150;

// False until our constructors have run.
const bool trusted = settings().has(spool::kCycleCounter);

uint64_t read_cycles_in_order() {
#if defined(__x86_64__)
  __builtin_ia32_lfence();
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#endif
  return read_cycles();
}

}  // namespace

int64_t CycleClock::set_anchor() {
  const int64_t before = spool::now();
  if (!trusted) return before;
  span_ = 0;
  anchor_ = {read_cycles_in_order(), before};
  if (spool::now() - before > kWidestAnchorNs) return before;
  if (before - rate_start_.ns >= kRatePeriodNs) measure_rate();
  span_ = span_at_rate_;
  return before;
}

void CycleClock::measure_rate() {
  const Reading start = std::exchange(rate_start_, anchor_);
  span_at_rate_ = 0;
  if (start.cycles == 0 || anchor_.cycles <= start.cycles) return;
  const double ns_per_cycle =
      static_cast<double>(anchor_.ns - start.ns) / static_cast<double>(anchor_.cycles - start.cycles);
  if (ns_per_cycle > kSpanNs) return;
  const double rate = ns_per_cycle * static_cast<double>(uint64_t{1} << kRateBits);
  if (std::abs(rate - static_cast<double>(rate_)) <= kRateTolerance * rate)
    span_at_rate_ = static_cast<uint64_t>(kSpanNs / ns_per_cycle);
  rate_ = static_cast<uint64_t>(rate);
}

}  // namespace warpglass::collect
