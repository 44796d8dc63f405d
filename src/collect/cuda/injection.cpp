// CUDA's entry point: the driver calls it once, inside cuInit.
#include <cstdlib>

#include "collect/attachment.h"
#include "collect/capture.h"
#include "collect/cpu/launch_stacks.h"
#include "collect/cuda/callbacks.h"
#include "collect/cuda/flusher.h"
#include "collect/cuda/last_words.h"
#include "collect/cuda/other_clients.h"
#include "collect/cuda/process.h"
#include "collect/cuda_ids.h"
#include "collect/guard.h"
#include "collect/measure/hooks.h"
#include "collect/settings.h"

namespace warpglass::collect::cuda {
namespace {

// For a program that ends without waiting for its last kernels.
constexpr int64_t kExitPatienceNs = 1'000'000'000;
constexpr int64_t kFirstOrderPatienceNs = 1'000'000'000;

Tracer* tracer = nullptr;

std::optional<uint32_t> id_of(spool::Named kind, void* handle) {
  if (!is_traced_process()) return std::nullopt;
  uint32_t id = 0;
  const CUptiResult result = kind == spool::Named::kContext
                                 ? tracer->cupti().cuptiGetContextId(static_cast<CUcontext>(handle), &id)
                                 : tracer->cupti().cuptiGetStreamIdEx(nullptr, static_cast<CUstream>(handle), 0, &id);
  return result == CUPTI_SUCCESS ? std::optional(id) : std::nullopt;
}

void follow_programs_window() {
  const int64_t start = spool::now();
  if (!tracer->follow_window()) return;
  report_delay(spool::Cause::kWindow, start);
  if (!window_is_open()) hurry_flusher();
}

void finish_at_exit() {
  if (!is_traced_process()) return;
  wait_if_dying();
  guarded([] {
    const int64_t start = spool::now();
    wait_for_devices();
    tracer->finish(kExitPatienceNs);
    report_delay(spool::Cause::kExit, start);
  });
}

void start(const spool::Spool& shared) {
  const SignalsBlocked blocked;
  std::string error = "libcuda.so.1 lacks the functions of CUDA 12";
  const std::optional<Driver> driver = load_driver();
  const std::optional<Cupti> cupti = driver ? load_cupti(*driver, error) : std::nullopt;
  if (!cupti) report_trouble(spool::Problem::kNoCupti, 0, error);
  if (cupti) measure::prepare();
  if (cupti) tracer = new Tracer(*cupti);
  const bool tracing = cupti && subscribe_to_callbacks(*tracer);
  emit(spool::CudaStarted{driver ? driver->version : 0, tracing ? cupti->version : 0});
  if (!tracing) return;

  traced_pid = getpid();
  cpu::on_cuda_start();
  measure::start(*tracer);
  start_flusher(*tracer, *driver);
  std::atexit(finish_at_exit);
  flush_before_sudden_ends();
  give_way_to_other_clients(*tracer);
  cuda_id_of = id_of;
  watch_window(follow_programs_window);
  if (!settings().has(spool::kOpenAtStart))
    spool::wait_for_change(shared.order, spool::kNoOrder, kFirstOrderPatienceNs);
  tracer->follow_window();
}

}  // namespace
}  // namespace warpglass::collect::cuda

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  using namespace warpglass;
  static std::atomic<bool> called = false;
  collect::guarded([] {
    if (called.exchange(true) || !collect::settings().has(spool::kTraceCuda)) return;
    const spool::Spool* shared = collect::attached_spool();
    if (shared == nullptr) return;
    const int64_t start = spool::now();
    collect::cuda::start(*shared);
    collect::report_delay(spool::Cause::kSetup, start);
  });
  return 1;
}
