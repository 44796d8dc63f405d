#include "collect/cpu/thread_clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "collect/cpu/hooks.h"
#include "collect/lane.h"

namespace warpglass::collect::cpu {
namespace {

using spool::CpuProblem;

// The calling thread's time as the scheduler's ticks count it, in Linux's encoding: in all, and in user code.
constexpr clockid_t kTickedClock = -4;
constexpr clockid_t kTickedUserClock = -3;

constexpr unsigned long kCloseOnExec = 8;  // PERF_FLAG_FD_CLOEXEC, which old headers lack

timespec timespec_of(int64_t ns) { return {ns / 1'000'000'000, ns % 1'000'000'000}; }
// In step with the scheduler's tick, samples would for seconds on end come just before it, and the tick would take the
// delivery of our signal for a whole tick's work in the kernel.
int64_t off_beat(int64_t period_ns) { return period_ns + period_ns / 77; }
size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

bool ThreadClock::timers_interrupt() {
#if defined(__x86_64__)
  constexpr std::pair<long, long> kFirstSafe{5, 10};
#else
  constexpr std::pair<long, long> kFirstSafe{5, 16};
#endif
  static const bool interrupt = [&] {
    utsname system{};
    uname(&system);
    char* rest = nullptr;
    const long major = std::strtol(system.release, &rest, 10);
    return std::pair(major, std::strtol(rest + 1, nullptr, 10)) < kFirstSafe;
  }();
  return interrupt;
}

ThreadClock::ThreadClock(int64_t period_ns) : period_ns_(off_beat(period_ns)), thread_(this_thread()) {
  const int perf_error = start_perf_event();
  if (perf_error != 0) trouble_ = {CpuProblem::kNoPerfEvents, perf_error};
  if (perf_error == 0 && timers_interrupt()) {
    trouble_ = {CpuProblem::kNoKernelTime, 0};
  } else if (const int error = start_timer()) {
    trouble_ = {perf_error == 0 ? CpuProblem::kNoKernelTime : CpuProblem::kNoClock, error};
  }
}

ThreadClock::~ThreadClock() {
  if (perf_page_ != nullptr) munmap(perf_page_, page_bytes());
  if (timer_ != kNoTimer) syscall(SYS_timer_delete, timer_);
}

void ThreadClock::abandon() {
  perf_page_ = nullptr;
  timer_ = kNoTimer;
}

// The event lives for as long as its page is mapped, which is neither in a forked child nor after exec.
int ThreadClock::start_perf_event() {
  perf_event_attr wanted{};
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.size = sizeof wanted;
  wanted.config = PERF_COUNT_SW_CPU_CLOCK;
  wanted.sample_period = period_ns_;
  wanted.exclude_kernel = 1;
  wanted.exclude_hv = 1;
  const auto event = static_cast<int>(syscall(SYS_perf_event_open, &wanted, 0, -1, -1, kCloseOnExec));
  if (event < 0) return errno;
  const f_owner_ex owner{F_OWNER_TID, thread_};
  const bool signals = fcntl(event, F_SETOWN_EX, &owner) == 0 && fcntl(event, F_SETSIG, kSampleSignal) == 0 &&
                       fcntl(event, F_SETFL, O_ASYNC) == 0;
  void* page = signals ? mmap(nullptr, page_bytes(), PROT_READ, MAP_SHARED, event, 0) : MAP_FAILED;
  const int error = page == MAP_FAILED ? errno : 0;
  if (error == 0) perf_page_ = page;
  close(event);
  return error;
}

// By system calls, since older C libraries keep these functions in another library.
int ThreadClock::start_timer() {
  sigevent delivery{};
  delivery.sigev_notify = SIGEV_THREAD_ID;
  delivery.sigev_signo = kSampleSignal;
  delivery._sigev_un._tid = thread_;
  int timer = kNoTimer;
  if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &delivery, &timer) != 0) return errno;
  timer_ = timer;
  counted_ns_ = timed_ns();
  resume();
  return 0;
}

void ThreadClock::pause() {
  const itimerspec off{};
  itimerspec before{};
  if (timer_ != kNoTimer && syscall(SYS_timer_settime, timer_, 0, &off, &before) == 0) until_tick_ = before.it_value;
}

void ThreadClock::resume() {
  const timespec period = timespec_of(period_ns_);
  const itimerspec on{period, until_tick_.tv_sec == 0 && until_tick_.tv_nsec == 0 ? period : until_tick_};
  if (timer_ != kNoTimer) syscall(SYS_timer_settime, timer_, 0, &on, nullptr);
}

// The time that the timer's samples stand for.
int64_t ThreadClock::timed_ns() const {
  if (perf_page_ == nullptr) return spool::clock_ns(CLOCK_THREAD_CPUTIME_ID);
  const int64_t all = spool::clock_ns(kTickedClock);  // first: a tick in between must not pass for the kernel's
  return all - spool::clock_ns(kTickedUserClock);
}

bool ThreadClock::sent(const siginfo_t& signal) { return signal.si_code == SI_TIMER || signal.si_code == POLL_IN; }

ThreadClock::Tick ThreadClock::read(const siginfo_t& signal) {
  if (signal.si_code != SI_TIMER) return {period_ns_, spool::CpuMode::kUser};
  const int64_t since = std::max<int64_t>(timed_ns() - counted_ns_, 0);
  counted_ns_ += since;
  return {since, perf_page_ == nullptr ? spool::CpuMode::kUnknown : spool::CpuMode::kKernel};
}

}  // namespace warpglass::collect::cpu
