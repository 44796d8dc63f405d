#pragma once

#include <mutex>

#include "collect/gate.h"
#include "collect/guard.h"

namespace warpglass::collect::measure {

// The calling thread's standing with the gate, and whether its CUDA calls are ours.
struct ThreadState {
  GatedCalls gated_calls;
  int own_work;
};
inline constinit thread_local ThreadState thread_state{};

// While it lives, the thread's CUDA calls are neither traced nor gated.
class OwnCalls {
 public:
  OwnCalls() { ++thread_state.own_work; }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() { --thread_state.own_work; }
};

// The sole right to use the instruments, with the program's other threads kept from giving the GPU work.
class Hold {
 public:
  Hold(std::mutex& instruments, Gate& gate, int64_t patience_ns) : gate_(gate), lock_(instruments, std::defer_lock) {
    if (thread_state.gated_calls.any()) gate_.leave();
    if (wait_until([&] { return lock_.try_lock(); }, patience_ns)) alone_ = gate_.close(patience_ns);
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    if (lock_) {
      gate_.open();
      lock_.unlock();
    }
    if (thread_state.gated_calls.any()) gate_.enter();
  }

  bool has_instruments() const { return lock_.owns_lock(); }
  bool alone() const { return alone_; }

 private:
  Gate& gate_;
  std::unique_lock<std::mutex> lock_;
  bool alone_ = false;
};

}  // namespace warpglass::collect::measure
