// Signals a thread as it uses CPU time, and only on its way into user code: a signal that came during a system call
// could make that fail with EINTR.
//
// A perf event gives the samples of user code. It cannot give those of the kernel safely, so these come from a timer,
// which fires on the scheduler's ticks. Where perf_event_open is not allowed, the timer gives all.
#pragma once

#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>

#include "spool/cpu_events.h"

namespace warpglass::collect::cpu {

class ThreadClock {
 public:
  // For the calling thread. It leaves no descriptor open.
  explicit ThreadClock(int64_t period_ns);
  ThreadClock(const ThreadClock&) = delete;
  ThreadClock& operator=(const ThreadClock&) = delete;
  ~ThreadClock();

  // In a forked child, which has inherited nothing that this could release.
  void abandon();

  int32_t thread() const { return thread_; }
  // What is amiss, if anything.
  std::optional<spool::CpuTrouble> trouble() const { return trouble_; }

  static bool sent(const siginfo_t& signal);
  struct Tick {
    int64_t cpu_ns;  // 0 if it is no sample
    spool::CpuMode mode;
  };
  Tick read(const siginfo_t& signal);

  // Older kernels send a timer's signal in the middle of a system call, so there it must be paused around them.
  static bool timers_interrupt();
  void pause();
  void resume();

 private:
  static constexpr int kNoTimer = -1;

  int start_perf_event();
  int start_timer();
  int64_t timed_ns() const;

  int64_t period_ns_;
  int32_t thread_;
  void* perf_page_ = nullptr;
  int timer_ = kNoTimer;
  timespec until_tick_{};
  int64_t counted_ns_ = 0;
  std::optional<spool::CpuTrouble> trouble_;
};

}  // namespace warpglass::collect::cpu
