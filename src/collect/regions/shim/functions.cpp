// The library that --trace functions preloads, in place of the C library's two hooks that do nothing.
#include <atomic>
#include <cerrno>

#include "collect/regions/hooks.h"
#include "collect/shim_link.h"

namespace warpglass::collect::regions {
namespace {

constinit std::atomic<const Hooks*> hooks = nullptr;
// A preloaded library's thread storage is one instruction away. The collector's, loaded later, is a call away.
[[gnu::tls_model("initial-exec")]] constinit thread_local Thread* thread = nullptr;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool tried = false;

// Whatever the thread calls meanwhile goes unrecorded, and a failure is final.
[[gnu::noinline, gnu::cold]] bool connect_thread() {
  if (tried) return false;
  tried = true;
  const int error = errno;
  if (hooks == nullptr) {
    if (void* start = collector_function(kStartFunctionsSymbol)) hooks = reinterpret_cast<StartFunctions*>(start)();
  }
  if (hooks != nullptr) thread = hooks.load()->thread();
  errno = error;
  return thread != nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __cyg_profile_func_enter(void* function, void* /*caller*/) {
  if (thread != nullptr || connect_thread()) hooks.load(std::memory_order_relaxed)->function_entered(function, thread);
}

extern "C" [[gnu::visibility("default")]] void __cyg_profile_func_exit(void* function, void* /*caller*/) {
  if (thread != nullptr) hooks.load(std::memory_order_relaxed)->function_left(function, thread);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace warpglass::collect::regions
