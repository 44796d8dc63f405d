// The real driver, and how the program's calls reach us in its place.
#pragma once

#include <cuda.h>

#include <atomic>

namespace warpglass::check::runtime {

// Null if the driver lacks it.
void* driver_symbol(const char* name);

template <class Function>
struct DriverFunction;

template <class... Arguments>
struct DriverFunction<CUresult(Arguments...)> {
  CUresult operator()(Arguments... arguments) {
    if (found == nullptr) found = driver_symbol(name);
    return found == nullptr ? CUDA_ERROR_NOT_SUPPORTED
                            : reinterpret_cast<CUresult (*)(Arguments...)>(found.load())(arguments...);
  }

  const char* name;
  std::atomic<void*> found = nullptr;
};

// "CUDA_ERROR_INVALID_VALUE".
const char* name_of(CUresult result);

struct alignas(16) Hook {
  const char* name;
  void (*function)();
};

// Our own calls must not count as part of a capture that the program has begun.
class OwnCalls {
 public:
  OwnCalls();
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls();

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

bool is_capturing(CUstream stream);

// What a hook knows of the call that it stands in for.
struct Call {
  const char* name;
  bool has_thread_stream;  // the null stream is this thread's own

  CUstream stream(CUstream given) const { return given == nullptr && has_thread_stream ? CU_STREAM_PER_THREAD : given; }
};

}  // namespace warpglass::check::runtime

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists
#define WARPGLASS_DRIVER_AS(name, ...)                                                  \
  ([]() -> auto& {                                                                      \
    static ::warpglass::check::runtime::DriverFunction<__VA_ARGS__> drivers_own{#name}; \
    return drivers_own;                                                                 \
  }())
#define WARPGLASS_DRIVER_EXPANDED(name) WARPGLASS_DRIVER_AS(name, decltype(::name))
// The driver's function of this name, in the version that cuda.h stands for.
#define DRIVER(name) WARPGLASS_DRIVER_EXPANDED(name)

// Defines and exports `symbol`. The expression may use `call`, and `real`, which is the driver's. Names are only pasted
// and quoted, since cuda.h defines many as macros.
#define WARPGLASS_HOOK(hook, symbol, has_thread_stream, parameters, ...)                      \
  extern "C" __attribute__((visibility("default"))) CUresult hook parameters __asm__(symbol); \
  CUresult hook parameters {                                                                  \
    [[maybe_unused]] const Call call{symbol, has_thread_stream};                              \
    [[maybe_unused]] static DriverFunction<CUresult parameters> real{symbol};                 \
    return __VA_ARGS__;                                                                       \
  }                                                                                           \
  __attribute__((used, section("warpglass_hooks"))) static Hook hook##_entry {                \
    symbol, reinterpret_cast<void (*)()>(hook)                                                \
  }
#define HOOK(name, parameters, ...) WARPGLASS_HOOK(name##_hook, #name, false, parameters, __VA_ARGS__)
// Also its twin for programs that have a default stream for each thread.
#define HOOKS(name, suffix, parameters, ...)                          \
  WARPGLASS_HOOK(name##_hook, #name, false, parameters, __VA_ARGS__); \
  WARPGLASS_HOOK(name##_twin, #name #suffix, true, parameters, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
