#include "collect/cuda/callbacks.h"

#include "collect/capture.h"
#include "collect/guard.h"
#include "collect/settings.h"

namespace warpglass::collect::cuda {
namespace {

// CUPTI's state is not valid in a forked child.
pid_t traced_pid = 0;

void on_resource(const Cupti& cupti, CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    spool::ContextCreated created{};
    if (cupti.cuptiGetContextId(resource.context, &created.context) == CUPTI_SUCCESS &&
        cupti.cuptiGetDeviceId(resource.context, &created.device) == CUPTI_SUCCESS) {
      emit(created);
    }
    return;
  }
  const auto& graph = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  uint64_t node = 0;
  uint64_t original = 0;
  if (cupti.cuptiGetGraphNodeId(graph.node, &node) != CUPTI_SUCCESS) return;
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    emit(spool::NodeCreated{node});
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) {
    emit(spool::NodeDestroyed{node});
  } else if (cupti.cuptiGetGraphNodeId(graph.originalNode, &original) == CUPTI_SUCCESS) {
    emit(spool::NodeCloned{node, original});
  }
}

// The runtime's function calls the driver's, and a second start or stop does nothing.
void set_profiler_started(bool started) {
  static std::atomic<bool> current = false;
  if (current.exchange(started) == started) return;
  started ? hold_window() : release_window();
}

void on_call(Tracer& tracer, const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName;
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  if (name.ends_with("ProfilerStart")) {
    if (!entering) set_profiler_started(true);
  } else if (name.ends_with("ProfilerStop")) {
    if (entering) set_profiler_started(false);
  } else if (name.ends_with("Managed")) {
    if (entering) tracer.trace_unified_memory();
  } else if (entering) {  // a context is about to go
    const int64_t start = spool::now();
    tracer.flush();
    report_delay(spool::Cause::kFlush, start);
  }
}

void on_callback(void* tracer_address, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (getpid() != traced_pid) return;
  guarded([&] {
    Tracer& tracer = *static_cast<Tracer*>(tracer_address);
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      on_resource(tracer.cupti(), id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_STATE) {
      const auto& notice = static_cast<const CUpti_StateData*>(data)->notification;
      report_trouble(spool::Problem::kCuptiFailed, 0,
                     tracer.cupti().describe("CUPTI", notice.result) + ", " + (notice.message ? notice.message : ""));
    } else {
      on_call(tracer, *static_cast<const CUpti_CallbackData*>(data));
    }
  });
}

}  // namespace

bool subscribe_to_callbacks(Tracer& tracer) {
  traced_pid = getpid();
  if (!tracer.subscribe(on_callback)) return false;
  for (const auto id : {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING}) {
    tracer.enable_callback(CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  for (const auto id : {CUPTI_CBID_STATE_FATAL_ERROR, CUPTI_CBID_STATE_ERROR}) {
    tracer.enable_callback(CUPTI_CB_DOMAIN_STATE, id);
  }
  tracer.enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged);
  tracer.enable_callback(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaMallocManaged_v6000);
  tracer.enable_callback(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
  if (settings().has(spool::kCaptureApi)) {
    tracer.enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
    tracer.enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
    tracer.enable_callback(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000);
    tracer.enable_callback(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000);
  }
  return true;
}

}  // namespace warpglass::collect::cuda
