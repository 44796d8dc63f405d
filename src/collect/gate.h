#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "spool/clock.h"

namespace warpglass::collect {

// Polls until `done` says so or the patience runs out, and returns which.
template <class Done>
bool wait_until(Done done, int64_t patience_ns) {
  constexpr int64_t kSpinNs = 2'000'000;
  const int64_t start = spool::now();
  while (!done()) {
    const int64_t waited = spool::now() - start;
    if (waited > patience_ns) return false;
    if (waited > kSpinNs) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

// Keeps the program's other threads from giving the GPU work, while a launch is measured or tracing ends.
class Gate {
 public:
  // Returns whether it had to wait.
  bool enter() {
    for (bool waited = false;; waited = true) {
      ++inside_;
      if (!closed_) return waited;
      --inside_;
      closed_.wait(true);
    }
  }
  void leave() { --inside_; }

  // By one thread at a time, from outside. Returns whether all others have left; it must be opened again either way.
  bool close(int64_t patience_ns) {
    closed_ = true;
    return wait_until([&] { return inside_ == 0; }, patience_ns);
  }
  void open() {
    closed_ = false;
    closed_.notify_all();
  }

 private:
  std::atomic<int> inside_ = 0;
  std::atomic<bool> closed_ = false;
};

// One thread's calls that a gate applies to. They nest, and only the outermost passes it.
class GatedCalls {
 public:
  // Each returns whether the call is the outermost.
  bool begin() { return depth_++ == 0; }
  bool end() { return depth_ > 0 && --depth_ == 0; }  // its entry may have come before its callback was enabled

  bool any() const { return depth_ > 0; }

 private:
  int depth_ = 0;
};

}  // namespace warpglass::collect
