#include "collect/regions/outlined.h"

#include <dlfcn.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "collect/guard.h"
#include "collect/redirect.h"
#include "collect/settings.h"

namespace warpglass::collect::regions {
namespace {

constinit thread_local const void* outlined = nullptr;

template <size_t>
using Word = uintptr_t;

// One for each `kId`. The call is a jump once optimised, so stacks do not show it.
template <int kId, size_t... kOthers>
struct Entry {
  static inline uintptr_t (*original)(const void*, Word<kOthers>...) = nullptr;

  static uintptr_t call(const void* function, Word<kOthers>... others) {
    outlined = function;
    return original(function, others...);
  }
};

template <int kId, size_t kArguments>
Redirection entry(const char* name) {
  return [&]<size_t... kOthers>(std::index_sequence<kOthers...>) {
    using Own = Entry<kId, kOthers...>;
    Own::original = reinterpret_cast<decltype(Own::original)>(dlsym(RTLD_DEFAULT, name));
    return Redirection(name, Own::original, &Own::call);
  }(std::make_index_sequence<kArguments - 1>());
}

const void* library_with(const char* name) {
  Dl_info found{};
  const void* address = dlsym(RTLD_DEFAULT, name);
  return address != nullptr && dladdr(address, &found) != 0 ? found.dli_fbase : nullptr;
}

// Only where LLVM's runtime stands in for GCC's. It cannot wait for OMPT, which starts inside the first such call.
[[gnu::constructor]] void watch_gccs_calls() {
  if (!settings().has(spool::kTraceOpenMp)) return;
  guarded([] {
    const void* runtime = library_with("__kmpc_fork_call");
    if (runtime != nullptr && runtime == library_with("GOMP_parallel")) {
      redirect(std::vector{
          entry<0, 4>("GOMP_parallel"),
          entry<1, 4>("GOMP_parallel_reductions"),
          entry<2, 5>("GOMP_parallel_sections"),
          entry<3, 8>("GOMP_parallel_loop_static"),
          entry<4, 8>("GOMP_parallel_loop_dynamic"),
          entry<5, 8>("GOMP_parallel_loop_guided"),
          entry<6, 8>("GOMP_parallel_loop_nonmonotonic_dynamic"),
          entry<7, 8>("GOMP_parallel_loop_nonmonotonic_guided"),
          entry<8, 7>("GOMP_parallel_loop_runtime"),
          entry<9, 7>("GOMP_parallel_loop_nonmonotonic_runtime"),
          entry<10, 7>("GOMP_parallel_loop_maybe_nonmonotonic_runtime"),
          entry<11, 10>("GOMP_task"),
      });
    }
    dlerror();
  });
}

}  // namespace

const void* take_outlined_function() { return std::exchange(outlined, nullptr); }

}  // namespace warpglass::collect::regions
