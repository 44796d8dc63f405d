#include "collect/capture.h"

#include "collect/attachment.h"
#include "collect/guard.h"
#include "collect/lane.h"
#include "collect/settings.h"

namespace warpglass::collect {
namespace {

std::atomic<int> holders = 0;
std::atomic<int> measured_ranges = 0;
std::atomic<void (*)()> window_listener = nullptr;

void notify() {
  if (const auto listener = window_listener.load()) listener();
}

// A forked child is inside its parent's window too, but must never call CUPTI.
[[gnu::constructor]] void register_fork_handler() {
  pthread_atfork(nullptr, nullptr, [] { window_listener = nullptr; });
}

}  // namespace

void hold_window() {
  guarded([] {
    const std::lock_guard lock(state_mutex());
    attached_spool();  // first, since attaching announces any window that is held
    if (++holders != 1) return;
    notify();
    emit(spool::WindowEdge{true});
  });
}

void release_window() {
  guarded([] {
    const std::lock_guard lock(state_mutex());
    if (holders == 0 || --holders != 0) return;
    emit(spool::WindowEdge{false});
    notify();
  });
}

bool window_is_held() { return holders > 0; }

const std::string* watched_range() {
  if (settings().has(spool::kCaptureRange)) return &settings().capture_range;
  return settings().measuring.range.empty() ? nullptr : &settings().measuring.range;
}

void enter_watched_range() {
  if (settings().has(spool::kCaptureRange)) return hold_window();
  ++measured_ranges;
}

void leave_watched_range() {
  if (settings().has(spool::kCaptureRange)) return release_window();
  --measured_ranges;
}

bool inside_measured_range() { return measured_ranges > 0; }

bool window_is_open() {
  const uint32_t order = attached_spool()->order;
  // Where the program opens windows, an order to close means that `record` wants no more of them.
  if (settings().has(spool::kCaptureApi) || settings().has(spool::kCaptureRange)) {
    return window_is_held() && (order == spool::kNoOrder || spool::orders_open(order));
  }
  return order == spool::kNoOrder ? settings().has(spool::kOpenAtStart) : spool::orders_open(order);
}

void watch_window(void (*listener)()) { window_listener = listener; }

}  // namespace warpglass::collect
