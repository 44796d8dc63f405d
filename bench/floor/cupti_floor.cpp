// Bare CUPTI: an injected library that asks for the records that the collector does, and throws them away unread.
// At exit it prints how many bytes of records it was given.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#include "base/shared_library.h"
#include "collect/cuda/libraries.h"
#include "collect/cuda/selection.h"

namespace warpglass::collect::cuda {
namespace {

constexpr size_t kBufferBytes = size_t{1} << 20;

struct State {
  Cupti cupti;
  pid_t pid = getpid();
  std::atomic<size_t> record_bytes = 0;
  std::mutex mutex;
  std::vector<uint8_t*> spare_buffers;  // zeroed, so that the program's threads never wait for a fresh page
};

State& state = *new State;  // CUPTI may call after destructors have run

void lend_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  *size = kBufferBytes;
  *max_records = 0;
  const std::lock_guard lock(state.mutex);
  if (state.spare_buffers.empty()) {
    *buffer = static_cast<uint8_t*>(std::calloc(kBufferBytes, 1));
    return;
  }
  *buffer = state.spare_buffers.back();
  state.spare_buffers.pop_back();
}

void take_buffer_back(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t size, size_t used_bytes) {
  state.record_bytes += used_bytes;
  std::memset(buffer, 0, size);
  const std::lock_guard lock(state.mutex);
  state.spare_buffers.push_back(buffer);
}

void report_at_exit() {
  if (getpid() != state.pid) return;
  state.cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  std::fprintf(stderr, "floor_bytes=%zu\n", state.record_bytes.load());
}

// A floor that collects less than the collector would be no floor.
[[noreturn]] void give_up(const std::string& reason) {
  std::fprintf(stderr, "bare CUPTI: %s\n", reason.c_str());
  _exit(1);
}

void require(const char* call, CUptiResult result) {
  if (result != CUPTI_SUCCESS) give_up(state.cupti.describe(call, result));
}

void enable_default_calls(const Cupti& cupti, CUpti_CallbackDomain domain, const char* function) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(cupti.cuptiActivityEnable), &library);
  decltype(cuptiActivityEnableRuntimeApi)* enable = nullptr;
  if (!SharedLibrary::already_loaded(library.dli_fname).bind(enable, function))
    give_up("this CUPTI cannot trace single calls");
  for_each_call(cupti.cuptiGetCallbackName, domain, [&](CUpti_CallbackId id, std::string_view name) {
    if (is_default_call(name)) enable(id, 1);
  });
}

void start() {
  std::string error = "the driver is older than CUDA 12";
  const std::optional<Driver> driver = load_driver();
  const std::optional<Cupti> loaded = driver ? load_cupti(*driver, error) : std::nullopt;
  if (!loaded) give_up(error);
  const Cupti& cupti = state.cupti = *loaded;

  uint8_t on = 1;
  size_t size = sizeof on;
  cupti.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &on);
  require("cuptiActivityRegisterCallbacks", cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer_back));
  for (const auto kind : kStandingKinds) require("cuptiActivityEnable", cupti.cuptiActivityEnable(kind));
  for (const auto kind : kWindowKinds) require("cuptiActivityEnable", cupti.cuptiActivityEnable(kind));
  // The collector gets calls, waits and event records from callbacks; these are CUPTI's own records of them.
  for (const auto kind : {CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_KIND_CUDA_EVENT}) {
    require("cuptiActivityEnable", cupti.cuptiActivityEnable(kind));
  }
  enable_default_calls(cupti, CUPTI_CB_DOMAIN_RUNTIME_API, "cuptiActivityEnableRuntimeApi");
  enable_default_calls(cupti, CUPTI_CB_DOMAIN_DRIVER_API, "cuptiActivityEnableDriverApi");
  std::atexit(report_at_exit);
}

}  // namespace
}  // namespace warpglass::collect::cuda

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  warpglass::collect::cuda::start();
  return 1;
}
