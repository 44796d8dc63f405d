#include "player.h"

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <sstream>
#include <thread>
#include <utility>

#include "records.h"

#define IN_CUPTI(function) reinterpret_cast<decltype(&(function))>(dlsym(cupti_, #function))

namespace standin {
namespace {

constexpr uint32_t kContextsOnEachDevice = 100;

// Counts down to zero.
bool take_one(int& count) { return std::exchange(count, std::max(count - 1, 0)) > 0; }

}  // namespace

void* loaded_cupti() {
  void* library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
  return library != nullptr ? library : dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
}

void Player::play(const std::string& path) {
  const std::vector<Event> events = read_script(path);
  // Unsigned arithmetic wraps, so the capture's clock may be ahead of ours.
  uint64_t delay = delays_[0] = now() - events.front().time;
  for (const Event& event : events) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(static_cast<int64_t>(event.time + delay - now())));
    // As in CUPTI, a call's records have their place in a buffer before it returns.
    if (event.kind != "exit") perform(event);
    delay = delays_[event.time] = now() - event.time;
    for (const Record& record : event.records) add_record(record);
    if (event.kind == "exit") perform(event);
  }
  variation_.correlation_shift += last_correlation_;
}

void Player::perform(const Event& event) {
  if (event.kind == "injected") {
    cuInit(0);
    cupti_ = loaded_cupti();
  } else if (event.kind == "push") {
    nvtxRangePushA(event.details.c_str());
  } else if (event.kind == "pop") {
    nvtxRangePop();
  } else if (event.kind == "resource") {
    notify_resource(event);
  } else {
    notify_call(event);
  }
}

void Player::notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) const {
  if (cupti_ != nullptr) IN_CUPTI(standin_notify)(domain, id, data);
}

void Player::notify_call(const Event& event) {
  uint32_t domain = 0, function = 0, correlation = 0, context = 0;
  std::string name;
  int result = 0;
  std::array<uint64_t, 2> operands{};
  std::istringstream(event.details) >> domain >> function >> correlation >> context >> name >> result >> operands[0] >>
      operands[1];
  last_correlation_ = std::max(last_correlation_, correlation);
  CUpti_CallbackData call{};
  call.callbackSite = event.kind == "enter" ? CUPTI_API_ENTER : CUPTI_API_EXIT;
  call.functionName = name.c_str();
  call.functionParams = operands.data();
  call.functionReturnValue = &result;
  call.correlationData = &call_data_[domain];
  call.contextUid = context_id(context);
  call.context = handle_of<CUcontext>(call.contextUid, variation_.device);
  if (variation_.current_context != 0) {
    if (name == "cuCtxSynchronize_v2") operands[0] = reinterpret_cast<uintptr_t>(call.context);
    call.contextUid = variation_.current_context;
    call.context = handle_of<CUcontext>(call.contextUid);
  }
  call.correlationId = correlation + variation_.correlation_shift;
  notify(static_cast<CUpti_CallbackDomain>(domain), function, &call);
}

void Player::notify_resource(const Event& event) const {
  uint32_t id = 0, context = 0, stream = 0, node_type = 0;
  uint64_t graph = 0, original_graph = 0, executable = 0, node = 0, original_node = 0;
  std::istringstream(event.details) >> id >> context >> stream >> graph >> original_graph >> executable >> node >>
      original_node >> node_type;
  CUpti_GraphData graph_data{handle_of<CUgraph>(graph),
                             handle_of<CUgraph>(original_graph),
                             handle_of<CUgraphNode>(node),
                             handle_of<CUgraphNode>(original_node),
                             static_cast<CUgraphNodeType>(node_type),
                             nullptr,
                             handle_of<CUgraphExec>(executable)};
  const CUpti_ResourceData resource{
      handle_of<CUcontext>(context_id(context), variation_.device), {handle_of<CUstream>(stream)}, &graph_data};
  notify(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

uint32_t Player::context_id(uint32_t captured) const { return captured + kContextsOnEachDevice * variation_.device; }

uint64_t Player::delay_at(uint64_t captured_time) const {
  return std::prev(delays_.upper_bound(captured_time))->second;
}

// Moves a record into this process, and to this time and device.
template <class Typed>
void Player::relocate(Typed& record) const {
  if constexpr (requires { record.graphId; }) {  // work on the GPU keeps its duration
    change_times(record, [delay = delay_at(record.start)](uint64_t time) { return time + delay; });
  } else {
    change_times(record, [&](uint64_t time) { return time + delay_at(time); });
  }
  if constexpr (requires { record.correlationId; }) record.correlationId += variation_.correlation_shift;
  if constexpr (requires { record.deviceId; }) record.deviceId = variation_.device;
  if constexpr (requires { record.contextId; }) record.contextId = context_id(record.contextId);
  if constexpr (requires { record.processId; }) record.processId = getpid();
  if constexpr (requires { record.objectId; }) record.objectId.pt.threadId = getpid();
}

void Player::add_record(Record record) {
  if (cupti_ == nullptr) return;
  uint64_t finished = 0;
  visit_record(record.activity(), [&](auto& typed) {
    relocate(typed);
    if constexpr (requires { typed.name; }) typed.name = record.name;
    if constexpr (requires { typed.graphId; }) finished = typed.end;
  });
  if (record.activity()->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    auto& kernel = *reinterpret_cast<CUpti_ActivityKernel10*>(record.activity());
    if (take_one(variation_.kernels_to_drop)) return IN_CUPTI(standin_drop_record)();
    if (take_one(variation_.kernels_to_omit)) return;
    if (take_one(variation_.kernels_never_to_finish)) finished = kNever;
    if (finished == kNever || take_one(variation_.kernels_without_times)) kernel.start = kernel.end = 0;
    if (take_one(variation_.kernels_to_spoil)) IN_CUPTI(standin_spoil_next_record)();
  }
  if (record.activity()->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE && take_one(variation_.graphs_begun_on_host)) {
    auto& graph = *reinterpret_cast<CUpti_ActivityGraphTrace2*>(record.activity());
    graph.deviceId = graph.contextId = INT_MAX;
  }
  IN_CUPTI(standin_add_record)(record.activity(), finished);
}

}  // namespace standin
