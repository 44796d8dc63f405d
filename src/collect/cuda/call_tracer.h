#pragma once

#include <array>
#include <atomic>

#include "collect/cuda/contexts.h"
#include "collect/cuda/libraries.h"
#include "collect/cuda/selection.h"
#include "collect/gate.h"
#include "collect/settings.h"

namespace warpglass::collect::cuda {

// Times runtime and driver calls from CUPTI's callbacks, and notes what they wait for.
//
// CUPTI's activity records could say the same, but asking for any of them slows every CUDA call, traced or not, and
// goes on doing so after a window has closed. Callbacks cost only the calls that they are enabled for. They are enabled
// with the first window and then for good: disabling one in the middle of a call leaves that thread's correlation id
// stuck for ever.
class CallTracer {
 public:
  explicit CallTracer(const Cupti& cupti) : cupti_(cupti) {}

  // Enables the callbacks on first use.
  void start_recording(CUpti_SubscriberHandle subscriber);
  void stop_recording();

  void handle(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);

  Contexts& contexts() { return contexts_; }
  // Calls that launch, copy or fill pass it, once the callbacks are enabled.
  Gate& gate() { return gate_; }

  // Calls made by this thread are not the program's.
  static void ignore_this_thread();
  // Takes time that we have held up this thread off the call that it is in.
  static void leave_out(int64_t ns);

 private:
  enum class Role : uint8_t {
    kUntraced,
    kPlain,
    kRecordsEvent,
    kContextRecordsEvent,
    kStreamWaits,
    kWaitsForEvent,
    kWaitsForStream,
    kWaitsForContext,
    kWaitsForGivenContext
  };
  struct Function {
    std::atomic<Role> role = Role::kUntraced;
    bool per_thread_stream = false;
    bool returns_status = true;
    bool has_stack = false;
    bool gated = false;
    std::atomic<bool> named = false;
  };

  struct Place {
    uint32_t context, stream;
  };

  static size_t index_of(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return id + (domain == CUPTI_CB_DOMAIN_DRIVER_API ? kCallIdLimit : 0);
  }
  bool select(CUpti_CallbackDomain domain, CUpti_CallbackId id, std::string_view name);
  void pass_gate(bool entering);
  Place place_of(CUstream stream, const Function& function, const CUpti_CallbackData& call) const;
  Place place_of(CUcontext context, const CUpti_CallbackData& call) const;
  void note_dependency(const Function& function, const CUpti_CallbackData& call, int64_t start, int64_t end) const;

  const Cupti& cupti_;
  Contexts contexts_;
  Gate gate_;
  std::array<Function, size_t{2} * kCallIdLimit> functions_;
  std::atomic<bool> selected_ = false;
  std::atomic<int64_t> recording_until_ = 0;  // calls that start before this are recorded
  const bool every_call_ = settings().has(spool::kTraceEveryCall);
};

}  // namespace warpglass::collect::cuda
