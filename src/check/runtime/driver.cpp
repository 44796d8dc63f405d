// Programs find the driver's functions in three ways: by linking, which finds our exports first; by dlsym; and by
// cuGetProcAddress.
#include "check/runtime/driver.h"

#include <dlfcn.h>

#include <span>
#include <string_view>

#include "check/runtime/session.h"

// The linker defines these for the section.
extern "C" warpglass::check::runtime::Hook __start_warpglass_hooks;  // NOLINT(readability-identifier-naming)
extern "C" warpglass::check::runtime::Hook __stop_warpglass_hooks;   // NOLINT(readability-identifier-naming)

namespace warpglass::check::runtime {
namespace {

// One that may throw could not be jumped to from dlsym, which may not.
using Lookup = void* (*)(void*, const char*) noexcept;

// Not inlined, or its locals would keep dlsym from ending in a jump.
[[gnu::noinline]] Lookup next_dlsym() noexcept {
  static std::atomic<void*> next = nullptr;
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (next == nullptr) next = dlvsym(RTLD_NEXT, "dlsym", version);
  }
  return reinterpret_cast<Lookup>(next.load());
}

// One name can stand for several versions, and only the address tells which.
void* hooked(std::string_view name, void* function) {
  for (const Hook& hook : std::span(&__start_warpglass_hooks, &__stop_warpglass_hooks)) {
    if (function != nullptr && std::string_view(hook.name).starts_with(name) && driver_symbol(hook.name) == function)
      return reinterpret_cast<void*>(hook.function);
  }
  return function;
}

[[gnu::noinline]] void* look_up_in_library(void* handle, const char* name) noexcept {
  void* found = next_dlsym()(handle, name);
  if (found == nullptr) return nullptr;
  Dl_info library{};
  if (dladdr(found, &library) == 0 || std::string_view(library.dli_fname).find("libcuda.so") == std::string_view::npos)
    return found;
  found = hooked(name, found);
  dlerror();  // NOLINT(concurrency-mt-unsafe): the program must not see what we failed to find
  return found;
}

CUresult swap_in_hook(CUresult result, const char* name, void** function) {
  if (result == CUDA_SUCCESS) *function = hooked(name, *function);
  return result;
}

}  // namespace

void* driver_symbol(const char* name) {
  static std::atomic<void*> library = nullptr;
  if (library == nullptr) library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  return library == nullptr ? nullptr : next_dlsym()(library, name);
}

const char* name_of(CUresult result) {
  const char* name = nullptr;
  return DRIVER(cuGetErrorName)(result, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

OwnCalls::OwnCalls() { DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }
OwnCalls::~OwnCalls() { DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream != nullptr && stream != CU_STREAM_LEGACY) DRIVER(cuStreamIsCapturing)(stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

HOOK(cuGetProcAddress, (const char* name, void** function, int version, cuuint64_t flags),
     swap_in_hook(real(name, function, version, flags), name, function));
HOOK(cuGetProcAddress_v2, (const char* name, void** function, int version, cuuint64_t flags, void* status),
     swap_in_hook(real(name, function, version, flags, status), name, function));

}  // namespace warpglass::check::runtime

// RTLD_NEXT and RTLD_DEFAULT depend on who calls, so the real function must be jumped to: the build sees to that.
extern "C" __attribute__((visibility("default"))) void* dlsym(void* __restrict handle,
                                                              const char* __restrict name) noexcept {
  using namespace warpglass::check::runtime;
  const bool may_be_driver = handle != RTLD_NEXT && handle != RTLD_DEFAULT && name[0] == 'c' && name[1] == 'u';
  return (may_be_driver ? look_up_in_library : next_dlsym())(handle, name);
}
