// Starts sampling, in the process and in each of its threads.
#include <pthread.h>

#include <cerrno>
#include <cstdlib>

#include "collect/cpu/shim/shim.h"
#include "collect/shim_link.h"

namespace warpglass::collect::cpu::shim {
namespace {

using ThreadFunction = void*(void*);

// Another library's constructor may start a thread before ours has run.
[[gnu::constructor]] void start_once() {
  static std::atomic<bool> started = false;
  if (started.exchange(true)) return;
  const int error = errno;
  prepare_blocking_calls();
  void* start = collector_function(kStartSamplingSymbol);
  if (start != nullptr) hooks = reinterpret_cast<StartSampling*>(start)();
  if (hooks != nullptr) install_signal_handler();
  dlerror();
  errno = error;
}

struct Start {
  ThreadFunction* function;
  void* argument;
};

void* run_sampled(void* allocated) {
  const Start start = *static_cast<Start*>(allocated);
  std::free(allocated);
  hooks.load()->thread_started(start.function);
  return start.function(start.argument);
}

}  // namespace

constinit std::atomic<const Hooks*> hooks = nullptr;

int create_thread(pthread_t* thread, const pthread_attr_t* attributes, ThreadFunction* function, void* argument)
    WARPGLASS_REPLACES(pthread_create);

int create_thread(pthread_t* thread, const pthread_attr_t* attributes, ThreadFunction* function, void* argument) {
  static constinit Original<decltype(create_thread)> original("pthread_create");
  start_once();
  auto* start = hooks == nullptr ? nullptr : static_cast<Start*>(std::malloc(sizeof(Start)));
  if (start == nullptr) return original.get()(thread, attributes, function, argument);
  *start = {function, argument};
  const int error = original.get()(thread, attributes, run_sampled, start);
  if (error != 0) std::free(start);
  return error;
}

}  // namespace warpglass::collect::cpu::shim
