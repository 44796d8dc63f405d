#include "collect/cuda/callbacks.h"

#include "collect/capture.h"
#include "collect/cuda/graph_nodes.h"
#include "collect/guard.h"
#include "collect/measure/hooks.h"
#include "collect/settings.h"

namespace warpglass::collect::cuda {
namespace {

// The few calls that we act on, besides timing them.
enum class Trigger : uint8_t {
  kNone,
  kProfilerStart,
  kProfilerStop,
  kManagedAllocation,
  kInstantiation,
  kContextEnding
};

std::array<Trigger, kCallIdLimit> runtime_triggers{};
std::array<Trigger, kCallIdLimit> driver_triggers{};

// CUPTI's state is not valid there.
bool in_forked_child = false;

Trigger& trigger_of(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return (domain == CUPTI_CB_DOMAIN_DRIVER_API ? driver_triggers : runtime_triggers)[id];
}

Trigger choose_trigger(std::string_view name) {
  if (settings().has(spool::kCaptureApi) && name == "cuProfilerStart") return Trigger::kProfilerStart;
  if (settings().has(spool::kCaptureApi) && name == "cuProfilerStop") return Trigger::kProfilerStop;
  if (name == "cuMemAllocManaged" || name.starts_with("cudaMallocManaged")) return Trigger::kManagedAllocation;
  if (name.starts_with("cuGraphInstantiate")) return Trigger::kInstantiation;
  if (name.starts_with("cudaDeviceReset")) return Trigger::kContextEnding;
  return Trigger::kNone;
}

// A second start or stop does nothing.
void set_profiler_started(bool started) {
  static std::atomic<bool> current = false;
  if (current.exchange(started) == started) return;
  started ? hold_window() : release_window();
}

void act(Tracer& tracer, Trigger trigger, bool entering) {
  if (trigger == Trigger::kInstantiation) on_instantiation(tracer.cupti(), entering);
  if (trigger == Trigger::kProfilerStart && !entering) set_profiler_started(true);
  if (trigger == Trigger::kProfilerStop && entering) set_profiler_started(false);
  if (trigger == Trigger::kManagedAllocation && entering) tracer.trace_unified_memory();
  if (trigger == Trigger::kContextEnding && entering) {
    const int64_t start = spool::now();
    tracer.flush();
    report_delay(spool::Cause::kFlush, start);
  }
}

void on_context(Tracer& tracer, CUpti_CallbackId id, CUcontext handle) {
  const Cupti& cupti = tracer.cupti();
  uint32_t context = 0;
  uint32_t device = 0;
  if (cupti.cuptiGetContextId(handle, &context) != CUPTI_SUCCESS) return;
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    tracer.calls().contexts().remove(handle);
    emit(spool::ContextDestroyed{context});
  } else if (cupti.cuptiGetDeviceId(handle, &device) == CUPTI_SUCCESS) {
    emit(spool::ContextCreated{context, device});
    tracer.calls().contexts().add(handle, context);
  }
}

void on_resource(Tracer& tracer, CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED || id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    on_context(tracer, id, resource.context);
  } else if (id != CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    on_graph_node(tracer.cupti(), id, *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor));
  }
  measure::on_resource(id, resource);
}

void on_error(const Cupti& cupti, const CUpti_StateData& state) {
  const char* message = state.notification.message;
  report_trouble(spool::Problem::kCuptiFailed, 0,
                 cupti.describe("CUPTI", state.notification.result) + ", " + (message == nullptr ? "" : message));
}

void on_callback(void* tracer_address, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (in_forked_child) return;
  Tracer& tracer = *static_cast<Tracer*>(tracer_address);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    guarded([&] { on_resource(tracer, id, *static_cast<const CUpti_ResourceData*>(data)); });
  } else if (domain == CUPTI_CB_DOMAIN_STATE) {
    if (id == CUPTI_CBID_STATE_FATAL_ERROR) tracer.abandon();
    guarded([&] { on_error(tracer.cupti(), *static_cast<const CUpti_StateData*>(data)); });
  } else if (id < kCallIdLimit) {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (measure::is_own_call(domain, id, call)) return;
    // Measuring happens inside the call, as that is timed.
    const bool in_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    if (in_driver && call.callbackSite == CUPTI_API_EXIT) measure::on_driver_call(id, call);
    tracer.calls().handle(domain, id, call);
    if (in_driver && call.callbackSite == CUPTI_API_ENTER) measure::on_driver_call(id, call);
    const Trigger trigger = trigger_of(domain, id);
    if (trigger != Trigger::kNone) guarded([&] { act(tracer, trigger, call.callbackSite == CUPTI_API_ENTER); });
  }
}

}  // namespace

bool subscribe_to_callbacks(Tracer& tracer) {
  if (!tracer.subscribe(on_callback)) return false;
  pthread_atfork(nullptr, nullptr, [] { in_forked_child = true; });
  for (const auto id : {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                        CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING}) {
    tracer.enable_callback(CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  for (const auto id : {CUPTI_CBID_STATE_FATAL_ERROR, CUPTI_CBID_STATE_ERROR}) {
    tracer.enable_callback(CUPTI_CB_DOMAIN_STATE, id);
  }
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    for_each_call(tracer.cupti().cuptiGetCallbackName, domain, [&](CUpti_CallbackId id, std::string_view name) {
      const Trigger trigger = trigger_of(domain, id) = choose_trigger(name);
      if (trigger != Trigger::kNone) tracer.enable_callback(domain, id);
    });
  }
  return true;
}

}  // namespace warpglass::collect::cuda
