// What is kept for each of the program's threads. It is no thread_local: in a library that was loaded late, using one
// can allocate, which a signal handler must not.
#pragma once

#include <optional>

#include "collect/cpu/thread_clock.h"
#include "collect/cpu/unwinder.h"

namespace warpglass::collect::cpu {

// In a backward pass, what takes the place of a thread's outer frames: the stack of the forward pass.
struct Backdrop {
  uint64_t stack = 0;
  uintptr_t replaces = 0;  // this Python frame and those around it
};

struct ThreadState {
  AddressRange stack;
  Backdrop backdrop;
  std::optional<ThreadClock> clock;  // if it is sampled
  int64_t rest_until = 0;            // it is not sampled again before this
  int64_t unsampled_ns = 0;          // which its next sample stands for too
  uint64_t samples = 0;
  uint64_t name_hash = 0;
};

// The calling thread's, made on first use.
ThreadState& thread_state();
// Null if it has none. Safe in a signal handler.
ThreadState* existing_thread_state();

}  // namespace warpglass::collect::cpu
