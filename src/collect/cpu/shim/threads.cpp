// Starts sampling, in the process and in each of its threads.
#include <pthread.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "collect/cpu/shim/shim.h"
#include "spool/cpu_events.h"

namespace warpglass::collect::cpu::shim {
namespace {

using ThreadFunction = void*(void*);

// It is in the same folder.
void* open_collector() {
  Dl_info self{};
  std::array<char, PATH_MAX> path{};
  const char* slash = dladdr(&hooks, &self) == 0 ? nullptr : std::strrchr(self.dli_fname, '/');
  if (slash == nullptr) return nullptr;
  std::snprintf(path.data(), path.size(), "%.*s/%s", static_cast<int>(slash - self.dli_fname), self.dli_fname,
                spool::kCollectorFile);
  return dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
}

// Another library's constructor may start a thread before ours has run.
[[gnu::constructor]] void start_once() {
  static std::atomic<bool> started = false;
  if (started.exchange(true)) return;
  const int error = errno;
  prepare_blocking_calls();
  void* collector = open_collector();
  void* start = collector == nullptr ? nullptr : dlsym(collector, kStartSamplingSymbol);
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
