#include "collect/cuda/call_tracer.h"

#include "base/cuda_calls.h"
#include "collect/cpu/launch_stacks.h"
#include "collect/guard.h"
#include "collect/lane.h"

namespace warpglass::collect::cuda {
namespace {

using spool::kNoId;
using spool::SyncKind;

struct ThreadState {
  // The runtime call in progress, which may call the driver.
  bool in_runtime;
  uint32_t runtime_correlation;
  int64_t runtime_start;

  int64_t held_ns;  // in the outermost call in progress
  GatedCalls gated_calls;
  bool ignored;
};
constinit thread_local ThreadState thread_state{};

// A function's variants have the same first parameters.
template <class Parameters>
const Parameters& parameters_of(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

}  // namespace

void CallTracer::ignore_this_thread() { thread_state.ignored = true; }

void CallTracer::leave_out(int64_t ns) { thread_state.held_ns += ns; }

bool CallTracer::select(CUpti_CallbackDomain domain, CUpti_CallbackId id, std::string_view name) {
  if (!is_default_call(name) && (!every_call_ || name.starts_with("__"))) return false;
  Function& function = functions_[index_of(domain, id)];
  function.per_thread_stream = name.ends_with("_ptsz");
  function.returns_status = !name.starts_with("cudaGetError") && !name.starts_with("cudaCreateChannelDesc");
  function.has_stack = settings().has(spool::kLaunchStacks) && is_default_call(name);
  function.gated = gives_gpu_work(name);
  Role role = Role::kPlain;
  if (name.starts_with("cuEventRecord")) role = Role::kRecordsEvent;
  if (name.starts_with("cuCtxRecordEvent")) role = Role::kContextRecordsEvent;
  if (name.starts_with("cuStreamWaitEvent")) role = Role::kStreamWaits;
  if (name.starts_with("cuEventSynchronize")) role = Role::kWaitsForEvent;
  if (name.starts_with("cuStreamSynchronize")) role = Role::kWaitsForStream;
  if (name.starts_with("cuCtxSynchronize")) role = Role::kWaitsForContext;
  if (name == "cuCtxSynchronize_v2") role = Role::kWaitsForGivenContext;
  function.role = role;
  return true;
}

void CallTracer::start_recording(CUpti_SubscriberHandle subscriber) {
  recording_until_ = INT64_MAX;
  if (selected_.exchange(true)) return;
  for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for_each_call(cupti_.cuptiGetCallbackName, domain, [&](CUpti_CallbackId id, std::string_view name) {
      if (select(domain, id, name)) cupti_.cuptiEnableCallback(1, subscriber, domain, id);
    });
  }
}

void CallTracer::stop_recording() { recording_until_ = std::min(recording_until_.load(), spool::now()); }

void CallTracer::pass_gate(bool entering) {
  if (entering && thread_state.gated_calls.begin()) gate_.enter();
  if (!entering && thread_state.gated_calls.end()) gate_.leave();
}

void CallTracer::handle(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const size_t index = index_of(domain, id);
  Function& function = functions_[index];
  ThreadState& thread = thread_state;
  if (function.role == Role::kUntraced || thread.ignored) {
    *call.correlationData = 0;  // it may be selected before it returns
    return;
  }
  if (function.gated) pass_gate(call.callbackSite == CUPTI_API_ENTER);
  const bool driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
  const bool nested = driver && thread.in_runtime;
  // The usual driver call only repeats what its runtime call says.
  const bool repeats = nested && call.correlationId == thread.runtime_correlation && !every_call_;
  if (repeats && function.role == Role::kPlain) return;

  if (call.callbackSite == CUPTI_API_ENTER) {
    const int64_t start = spool::now();
    *call.correlationData = start;
    if (!nested) thread.held_ns = 0;
    if (driver) return;
    thread.in_runtime = true;
    thread.runtime_correlation = call.correlationId;
    thread.runtime_start = start;
    return;
  }

  if (!driver) thread.in_runtime = false;
  const auto start = static_cast<int64_t>(*call.correlationData);
  if (start == 0 || start >= recording_until_.load(std::memory_order_relaxed)) return;
  const int64_t returned = spool::now();
  const int64_t end = std::max(start, returned - thread.held_ns);
  const bool has_status = function.returns_status && call.functionReturnValue != nullptr;
  const uint32_t result = has_status ? *static_cast<const uint32_t*>(call.functionReturnValue) : 0;
  if (function.role != Role::kPlain && result == 0) {
    note_dependency(function, call, nested ? thread.runtime_start : start, end);
  }
  if (repeats) return;
  if (!function.named.load(std::memory_order_acquire)) {
    function.named = emit_at(start, spool::Name{spool::Named::kCall, index}, call.functionName);
  }
  spool::Call event{start, end, static_cast<uint32_t>(index), call.correlationId, result, driver, nested};
  if (function.has_stack) event.stack = cpu::launch_stack();
  emit_at(function.has_stack ? spool::now() : returned, event);  // after the stack's definition
}

// A call may name a stream of a context that is not the current one, as with several GPUs.
CallTracer::Place CallTracer::place_of(CUstream stream, const Function& function,
                                       const CUpti_CallbackData& call) const {
  Place place{call.contextUid, kNoId};
  const auto is_in = [&](CUcontext context) {
    return cupti_.cuptiGetStreamIdEx(context, stream, function.per_thread_stream ? 1 : 0, &place.stream) ==
           CUPTI_SUCCESS;
  };
  if (is_in(call.context)) return place;
  guarded([&] {
    for (const auto& [context, id] : contexts_.all()) {
      if (context == call.context || !is_in(context)) continue;
      place.context = id;
      return;
    }
  });
  return place;
}

CallTracer::Place CallTracer::place_of(CUcontext context, const CUpti_CallbackData& call) const {
  Place place{call.contextUid, kNoId};
  if (context != nullptr && context != call.context) cupti_.cuptiGetContextId(context, &place.context);
  return place;
}

void CallTracer::note_dependency(const Function& function, const CUpti_CallbackData& call, int64_t start,
                                 int64_t end) const {
  const Unobserved unobserved;
  const auto address = [](CUevent event) { return reinterpret_cast<uintptr_t>(event); };
  const auto record = [&](Place place, CUevent event) {
    emit(spool::EventRecord{start, address(event), place.context, place.stream, call.correlationId});
  };
  const auto wait = [&](SyncKind kind, Place place, CUevent event = nullptr) {
    emit(spool::Sync{start, end, address(event), place.context, place.stream, call.correlationId, kind});
  };
  const Place current{call.contextUid, kNoId};
  if (function.role == Role::kRecordsEvent) {
    const auto& given = parameters_of<cuEventRecord_params>(call);
    record(place_of(given.hStream, function, call), given.hEvent);
  } else if (function.role == Role::kContextRecordsEvent) {
    const auto& given = parameters_of<cuCtxRecordEvent_params>(call);
    record(place_of(given.hCtx, call), given.hEvent);
  } else if (function.role == Role::kStreamWaits) {
    const auto& given = parameters_of<cuStreamWaitEvent_params>(call);
    wait(SyncKind::kStreamWait, place_of(given.hStream, function, call), given.hEvent);
  } else if (function.role == Role::kWaitsForEvent) {
    wait(SyncKind::kEvent, current, parameters_of<cuEventSynchronize_params>(call).hEvent);
  } else if (function.role == Role::kWaitsForStream) {
    wait(SyncKind::kStream, place_of(parameters_of<cuStreamSynchronize_params>(call).hStream, function, call));
  } else if (function.role == Role::kWaitsForGivenContext && call.functionParams != nullptr) {
    wait(SyncKind::kContext, place_of(parameters_of<cuCtxSynchronize_v2_params>(call).ctx, call));
  } else {
    wait(SyncKind::kContext, current);
  }
}

}  // namespace warpglass::collect::cuda
