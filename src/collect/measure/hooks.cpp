#include "collect/measure/hooks.h"

#include <algorithm>
#include <utility>

#include "collect/cuda/process.h"
#include "collect/measure/graphs.h"
#include "collect/measure/threads.h"
#include "collect/settings.h"

namespace warpglass::collect::measure {
namespace {

enum class Role : uint8_t {
  kNone,
  kLaunch,
  kExtendedLaunch,
  kCooperativeLaunch,
  kGraphLaunch,
  kInstantiation,
  kGraphUpdate,
  kGraphChange,  // after which our copy is not the graph
};

struct Function {
  Role role = Role::kNone;
  Hazards::Kind hazard = Hazards::Kind::kNone;
  bool gated = false;
  bool per_thread_stream = false;
};

Role role_of(std::string_view name) {
  if (name.ends_with("_ptsz")) name.remove_suffix(5);
  if (name == "cuLaunchKernel") return Role::kLaunch;
  if (name == "cuLaunchKernelEx") return Role::kExtendedLaunch;
  if (name == "cuLaunchCooperativeKernel") return Role::kCooperativeLaunch;
  if (name == "cuGraphLaunch") return Role::kGraphLaunch;
  if (name.starts_with("cuGraphInstantiate")) return Role::kInstantiation;
  if (name.starts_with("cuGraphExecUpdate")) return Role::kGraphUpdate;
  const bool changes = name.starts_with("cuGraphExec") && name.find("Get") == std::string_view::npos;
  return changes || name == "cuGraphNodeSetEnabled" ? Role::kGraphChange : Role::kNone;
}

// All that gives the GPU work or changes its memory. A thread that only waits is in nobody's way.
bool is_gated(std::string_view name) {
  if (name.starts_with("cuModuleLoad") || name.starts_with("cuModuleUnload") || name.starts_with("cuLibraryUnload"))
    return true;
  return cuda::is_default_call(name) && name.find("Synchronize") == std::string_view::npos &&
         !name.starts_with("cuStreamEndCapture");
}

// From a launch's entry to its exit.
struct Pending {
  Work work;
  std::unique_ptr<Measurer::Visit> visit;
};
constinit thread_local Pending* pending = nullptr;

template <class Parameters>
Parameters& parameters_of(const CUpti_CallbackData& call) {
  return *static_cast<Parameters*>(const_cast<void*>(call.functionParams));
}

class Hooks {
 public:
  Hooks(const Api& api, cuda::Tracer& tracer) : api_(api), measurer(api_, tracer) {
    cuda::for_each_call(tracer.cupti().cuptiGetCallbackName, CUPTI_CB_DOMAIN_DRIVER_API,
                        [&](CUpti_CallbackId id, std::string_view name) {
                          const Function& function = functions[id] = {role_of(name), Hazards::kind_of(name),
                                                                      is_gated(name), name.ends_with("_ptsz")};
                          if (function.gated || function.role != Role::kNone || function.hazard != Hazards::Kind::kNone)
                            tracer.enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, id);
                        });
    if (!measures_launches_) return;
    tracer.enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    tracer.translator().keep_kernel_times();
  }

  void enter(const Function& function, const CUpti_CallbackData& call) {
    if (function.gated && thread_state.gated_calls.begin()) enter_gate();
    if (!function.gated || call.context == nullptr || !measurer.active()) return;
    if (!measures_launches_ || function.role == Role::kNone || function.role > Role::kGraphLaunch)
      return measurer.take_turns();
    Work work;
    if (function.role == Role::kGraphLaunch) {
      auto& launch = parameters_of<cuGraphLaunch_params>(call);
      work = {.context = call.context, .context_id = call.contextUid, .correlation = call.correlationId};
      work.config.hStream = explicit_stream(launch.hStream, function.per_thread_stream);
      work.graph = launch.hGraph;
      if (api_.cuptiGetGraphExecId == nullptr ||
          api_.cuptiGetGraphExecId(work.graph, &work.graph_id) != CUPTI_SUCCESS ||
          graphs_.launch(work, launch.hGraph)) {
        return;
      }
    } else {
      work = launch_of(call, function.role == Role::kExtendedLaunch, function.role == Role::kCooperativeLaunch,
                       function.per_thread_stream);
      if (!measurer.hazards().has_peers() && is_collective(work.symbol)) measurer.hazards().note_peers();
    }
    if (auto visit = measurer.before(work)) pending = new Pending{work, std::move(visit)};
  }

  void leave(const Function& function, const CUpti_CallbackData& call) {
    const bool succeeded =
        call.functionReturnValue != nullptr && *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
    if (function.role != Role::kNone && pending != nullptr) {
      const std::unique_ptr<Pending> held(std::exchange(pending, nullptr));
      measurer.after(std::move(held->visit), held->work, succeeded);
    }
    if (function.hazard != Hazards::Kind::kNone) measurer.hazards().note(function.hazard, call, succeeded);
    if (succeeded && measures_launches_) follow_graph(function.role, call);
  }

 private:
  void enter_gate() {
    const int64_t start = spool::now();
    if (!thread_lane.begun()) begin_thread_lane();  // it takes a lock, and so cannot be left until others are held up
    if (!measurer.gate().enter()) return;
    report_delay(spool::Cause::kCounters, start);
    cuda::CallTracer::leave_out(spool::now() - start);
  }

  // The variants of each call have the same first parameters.
  void follow_graph(Role role, const CUpti_CallbackData& call) {
    if (role == Role::kInstantiation) {
      const auto& made = parameters_of<cuGraphInstantiateWithFlags_params>(call);
      graphs_.describe(*made.phGraphExec, made.hGraph, call);
    } else if (role == Role::kGraphUpdate) {
      const auto& updated = parameters_of<cuGraphExecUpdate_v2_params>(call);
      graphs_.describe(updated.hGraphExec, updated.hGraph, call);
    } else if (role == Role::kGraphChange) {
      graphs_.describe(parameters_of<cuGraphExecDestroy_params>(call).hGraphExec, nullptr, call);
    }
  }

  const Api api_;
  const bool measures_launches_ = !settings().measuring.counters.empty() || settings().has(spool::kSampleSource);

 public:
  Measurer measurer;
  std::array<Function, cuda::kCallIdLimit> functions{};

 private:
  Graphs graphs_{api_, measurer};
};

std::atomic<Hooks*> hooks = nullptr;

bool is_wanted() {
  const spool::Measuring& wanted = settings().measuring;
  return !wanted.counters.empty() || wanted.gpu_metrics_interval_ns > 0 || settings().has(spool::kSampleSource);
}

// Registered when there is a context, and so run before the exit handlers that take CUDA down.
void rest_at_exit() {
  if (cuda::is_traced_process()) guarded([] { rest(false); });
}

}  // namespace

void prepare() {
  if (is_wanted()) watch_library_threads();
}

void start(cuda::Tracer& tracer) {
  if (!is_wanted()) return;
  if (const std::optional<Api> api = Api::bind(tracer.cupti())) {
    hooks = new Hooks(*api, tracer);
  } else {
    report_trouble(spool::Problem::kCountersFailed, 0,
                   "they need CUPTI 12.6 and a driver for CUDA 12.6, or later ones");
  }
}

bool is_own_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (thread_state.own_work == 0) return false;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch)
    Graphs::on_own_launch(parameters_of<cuGraphLaunch_params>(call).hGraph);
  return true;
}

void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  Hooks* const active = hooks;
  if (active == nullptr) return;
  const Function& function = active->functions[id];
  if (call.callbackSite == CUPTI_API_ENTER) return guarded([&] { active->enter(function, call); });
  guarded([&] { active->leave(function, call); });
  if (function.gated && thread_state.gated_calls.end()) active->measurer.gate().leave();
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (hooks == nullptr) return;
  Measurer& measurer = hooks.load()->measurer;
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    static std::once_flag registered;
    std::call_once(registered, [] { std::atexit(rest_at_exit); });
    measurer.add_context(resource.context);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    measurer.remove_context(resource.context);
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    if (module.pCubin != nullptr) measurer.modules().add({module.pCubin, module.cubinSize});
  }
}

void tend() {
  if (hooks != nullptr) hooks.load()->measurer.tend();
}

void rest(bool window_opens) {
  if (hooks != nullptr) hooks.load()->measurer.rest(window_opens);
}

}  // namespace warpglass::collect::measure
