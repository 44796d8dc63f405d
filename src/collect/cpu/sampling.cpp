// --cpu: the shim's entry point, and what it calls. Most of this runs in a signal handler, or inside the program's
// allocator: it may use no thread_local and no heap.
#include <dlfcn.h>
#include <sys/prctl.h>

#include <bit>

#include "collect/attachment.h"
#include "collect/capture.h"
#include "collect/cpu/global_symbol.h"
#include "collect/cpu/hooks.h"
#include "collect/cpu/stack_reader.h"
#include "collect/guard.h"
#include "collect/settings.h"

namespace warpglass::collect::cpu {
namespace {

// A child that was made without the fork handlers has another pid, and must not write to its parent's spool.
pid_t sampled_pid = 0;
int64_t wait_threshold_ns = 0;
bool pause_around_calls = false;
std::atomic<uint32_t> problems_reported = 0;

void start_clock() {
  const std::optional<spool::CpuTrouble> trouble = thread_state().clock.emplace(settings().cpu_period_ns).trouble();
  if (!trouble) return;
  const uint32_t bit = 1U << static_cast<uint32_t>(trouble->problem);
  if ((problems_reported.fetch_or(bit) & bit) == 0) emit(*trouble);
}

void start_process() {
  if (attached_spool() == nullptr) return;
  sampled_pid = getpid();
  problems_reported = 0;
  start_clock();
}

void restart_in_child() {
  guarded([] {
    ThreadState& thread = thread_state();
    if (thread.clock) thread.clock->abandon();
    thread.clock.reset();
    thread.samples = 0;
    start_process();
  });
}

bool is_ours(void* function) {
  Dl_info theirs{};
  Dl_info ours{};
  return dladdr(function, &theirs) != 0 && dladdr(reinterpret_cast<void*>(is_ours), &ours) != 0 &&
         theirs.dli_fbase == ours.dli_fbase;
}

void thread_started(void* (*function)(void*)) {
  guarded([&] {
    if (getpid() == sampled_pid && !is_ours(reinterpret_cast<void*>(function))) start_clock();
  });
}

// Threads are often named only after they have started, so this looks again now and then.
void send_name(ThreadState& thread, Definitions& definitions) {
  std::array<char, 16> name{};
  if (thread.samples == 0) thread.name_hash = mix(0, std::string_view(program_invocation_short_name).substr(0, 15));
  if (!std::has_single_bit(++thread.samples) || prctl(PR_GET_NAME, name.data()) != 0) return;
  const uint64_t hash = mix(0, name.data());
  if (std::exchange(thread.name_hash, hash) == hash) return;
  definitions.send(spool::Name{spool::Named::kSystemThread, static_cast<uint64_t>(thread.clock->thread())},
                   name.data());
}

// Null unless it is sampled.
ThreadState* sampled_thread() {
  ThreadState* thread = existing_thread_state();
  return thread != nullptr && thread->clock ? thread : nullptr;
}

// A deep stack can take longer to read than the time to the next signal, and the program would never get to run.
void sample(ThreadState& thread, ThreadClock::Tick tick, const ucontext_t& context) {
  constexpr int64_t kLongestRestNs = 2'000'000;  // the thread may have been kept waiting for a core
  const int64_t start = spool::now();
  if (tick.mode == spool::CpuMode::kUser) {
    thread.unsampled_ns += tick.cpu_ns;
    if (start < thread.rest_until) return;
    tick.cpu_ns = std::exchange(thread.unsampled_ns, 0);
  }
  if (StackReader reader; reader) {
    reader.add_stack(Registers::interrupted(context), thread, PythonFrames(Memory()));
    send_name(thread, reader.definitions());
    reader.definitions().send(spool::CpuSample{thread.backdrop.stack, tick.cpu_ns, thread.clock->thread(), tick.mode},
                              text_of(reader.frames()));
  }
  const int64_t end = spool::now();
  thread.rest_until = end + std::min(4 * (end - start), kLongestRestNs);
}

bool take_sample(const siginfo_t* signal, void* context) {
  if (!ThreadClock::sent(*signal)) return false;
  ThreadState* thread = sampled_thread();
  if (thread == nullptr) return true;
  const Unobserved unobserved;
  const ThreadClock::Tick tick = thread->clock->read(*signal);
  if (tick.cpu_ns > 0 && window_is_open()) sample(*thread, tick, *static_cast<ucontext_t*>(context));
  return true;
}

void pause_or_resume(void (ThreadClock::*change)()) {
  const Unobserved unobserved;
  ThreadState* thread = sampled_thread();
  if (thread != nullptr && getpid() == sampled_pid) (*thread->clock.*change)();
}

int64_t call_begins() {
  if (pause_around_calls) pause_or_resume(&ThreadClock::pause);
  return spool::now();
}

void call_ended(const char* name, int64_t start) {
  const int64_t end = spool::now();
  if (pause_around_calls) pause_or_resume(&ThreadClock::resume);
  if (end - start < wait_threshold_ns) return;
  const Unobserved unobserved;
  ThreadState* thread = sampled_thread();
  if (thread == nullptr || getpid() != sampled_pid) return;
  if (StackReader reader; reader) {
    reader.add_label(spool::CodeKind::kBlockingCall, name);
    reader.add_stack(Registers::here(), *thread, PythonFrames(Memory()));
    send_name(*thread, reader.definitions());
    reader.definitions().send(spool::Wait{start, end, thread->backdrop.stack, thread->clock->thread()},
                              text_of(reader.frames()));
  }
}

constexpr Hooks kHooks{thread_started, take_sample, call_begins, call_ended};

}  // namespace
}  // namespace warpglass::collect::cpu

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const warpglass::collect::cpu::Hooks* InitializeSampling() {
  using namespace warpglass;
  using namespace warpglass::collect;
  if (!settings().has(spool::kSampleCpu)) return nullptr;
  guarded([] {
    // A new thread would run our code before the sanitizer knows of it.
    if (cpu::global_symbol<void*>("__tsan_acquire") != nullptr) {
      emit(spool::CpuTrouble{spool::CpuProblem::kThreadSanitizer, 0});
      return;
    }
    cpu::wait_threshold_ns = settings().wait_threshold_ns;
    cpu::pause_around_calls = cpu::ThreadClock::timers_interrupt();
    cpu::find_python();
    cpu::start_process();
    pthread_atfork(nullptr, nullptr, cpu::restart_in_child);  // after the handlers that drop the parent's spool
  });
  return cpu::sampled_pid != 0 ? &cpu::kHooks : nullptr;
}
