#include "record/control/window_schedule.h"

namespace warpglass::record {
namespace {

// Long enough for several training steps, and to make the cost of switching small.
constexpr int64_t kDutyWindowNs = 250 * kMillisecond;

}  // namespace

WindowSchedule::WindowSchedule(const WindowOptions& options) : options_(options) {
  if (!options.paused && !options.opened_by_program()) active_from_ = options.delay_ns;
}

bool WindowSchedule::active(int64_t now) const {
  if (!active_from_ || now < *active_from_) return false;
  return !options_.duration_ns || !first_opened_ || now - *first_opened_ < *options_.duration_ns;
}

bool WindowSchedule::wants_open(int64_t now) const {
  if (!active(now)) return false;
  if (!options_.duty) return true;
  return turn_opened_ ? now - *turn_opened_ < kDutyWindowNs : now >= next_turn_;
}

void WindowSchedule::opened(int64_t now) {
  if (!first_opened_) first_opened_ = now;
  turn_opened_ = now;
}

void WindowSchedule::closed(int64_t now) {
  turn_opened_.reset();
  if (options_.duty) next_turn_ = now + static_cast<int64_t>(kDutyWindowNs * (1 / *options_.duty - 1));
}

void WindowSchedule::start(int64_t now) {
  active_from_ = now;
  first_opened_.reset();
  next_turn_ = now;
}

}  // namespace warpglass::record
