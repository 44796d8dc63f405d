// Writing regions: the ranges of MPI, OpenMP, OpenACC and functions.
#pragma once

#include <array>
#include <string_view>

#include "collect/lane.h"

namespace warpglass::collect::regions {

using spool::Paradigm;

constexpr int64_t kNoBytes = -1;

class CallCounts;

struct Thread {
  Lane* lane;
  std::array<uint32_t, spool::kParadigms> depths;
  CallCounts* calls;
};

// The same for the thread's life, and after a fork.
Thread& this_thread_state();

struct SiteFacts {
  Paradigm paradigm;
  std::string_view name;
  std::string_view category;
  std::string_view file;
  int32_t line = 0;
  const void* code = nullptr;  // for `record` to find a file and line by
};

// Takes a lock. The same facts give the same number.
uint32_t define_site(const SiteFacts& facts);

// Both return the event's time, or 0.
[[gnu::always_inline]] inline int64_t enter(Thread& thread, Paradigm paradigm, uint32_t site) {
  const uint32_t depth = thread.depths[static_cast<size_t>(paradigm)]++;
  if (depth < spool::kMaxRangeDepth) [[likely]]
    return thread.lane->emit_now(spool::Enter{site, static_cast<uint16_t>(depth), paradigm});
  report_trouble(spool::Problem::kTooDeep, 1);
  return 0;
}

[[gnu::always_inline]] inline int64_t leave(Thread& thread, Paradigm paradigm, int64_t bytes = kNoBytes) {
  uint32_t& depth = thread.depths[static_cast<size_t>(paradigm)];
  if (depth == 0 || --depth >= spool::kMaxRangeDepth) [[unlikely]]
    return 0;
  const spool::Leave event{static_cast<uint16_t>(depth), paradigm};
  return bytes < 0 ? thread.lane->emit_now(event) : thread.lane->emit_now(spool::LeaveWithBytes{bytes, event});
}

// For a region that is found to have ended earlier.
inline void leave_at(Thread& thread, Paradigm paradigm, int64_t time) {
  uint32_t& depth = thread.depths[static_cast<size_t>(paradigm)];
  if (depth == 0 || --depth >= spool::kMaxRangeDepth) return;
  thread.lane->emit(spool::Leave{static_cast<uint16_t>(depth), paradigm}, {},
                    std::max(time, thread.lane->latest_time()));
}

// An event of the paradigm's own, at the time of the thread's latest one: it reads no clock.
template <class Event>
[[gnu::always_inline]] inline void emit_beside(Thread& thread, const Event& event, std::string_view text = {}) {
  thread.lane->emit(event, text, thread.lane->latest_time());
}

}  // namespace warpglass::collect::regions
