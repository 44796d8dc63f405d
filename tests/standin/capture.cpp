// An injected library that writes down all that the real CUPTI says about a single-threaded program, for the stand-in
// to replay. capture.py runs it; README.md describes the file.
#include <cupti.h>
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "controls.h"
#include "records.h"

#define REPORT_FAILURE(call) \
  if (const CUptiResult status = (call)) std::fprintf(stderr, "capture: %s: error %d\n", #call, status)

namespace {

using standin::now;

constexpr size_t kBufferBytes = size_t{1} << 20;

// Each line is one call of fprintf, which takes the stream's lock.
std::FILE* output() {
  static std::FILE* const file = std::fopen(std::getenv("CAPTURE_FILE"), "w");
  return file;
}

// Clears the record's pointers, and returns its name if it has one.
template <class Record>
const char* detach(Record& record) {
  if constexpr (requires { record.source; }) record.source = nullptr;
  if constexpr (requires { record.cachePath; }) record.cachePath = nullptr;
  if constexpr (requires { record.overheadData; }) record.overheadData = nullptr;
  if constexpr (requires { record.pAccessPolicyWindow; }) record.pAccessPolicyWindow = nullptr;
  if constexpr (requires { record.reserved0; }) record.reserved0 = {};
  const char* name = nullptr;
  if constexpr (requires { record.name; }) {
    name = record.name;
    record.name = nullptr;
  }
  return name == nullptr ? "" : name;
}

template <class Record>
void write_record(Record record) {
  const char* name = detach(record);
  std::string hex;
  for (size_t i = 0; i < sizeof record; ++i) {
    const unsigned byte = reinterpret_cast<const unsigned char*>(&record)[i];
    hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
  std::fprintf(output(), "record %s %s\n", hex.c_str(), name);
}

void give_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  *buffer = static_cast<uint8_t*>(std::calloc(kBufferBytes, 1));
  *size = kBufferBytes;
  *max_records = 0;
}

void take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
    standin::visit_record(record, [](const auto& typed) { write_record(typed); });
  std::free(buffer);
}

template <class Handle, class Id>
uint64_t id_of(Handle handle, CUptiResult (*get)(Handle, Id*)) {
  Id id = 0;
  return handle != nullptr && get(handle, &id) == CUPTI_SUCCESS ? id : 0;
}

void write_resource(CUpti_CallbackId event, const CUpti_ResourceData& resource) {
  const bool of_graph = (event >= CUPTI_CBID_RESOURCE_GRAPH_CREATED && event <= CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) &&
                        resource.resourceDescriptor != nullptr;
  CUpti_GraphData graph =
      of_graph ? *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor) : CUpti_GraphData{};
  if (event != CUPTI_CBID_RESOURCE_GRAPH_CLONED) graph.originalGraph = nullptr;
  if (event != CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) graph.originalNode = nullptr;
  if (event == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATE_STARTING) graph.node = nullptr;
  if (event != CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED && event != CUPTI_CBID_RESOURCE_GRAPHEXEC_DESTROY_STARTING)
    graph.graphExec = nullptr;
  const bool has_context = event <= CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING;
  uint32_t stream = 0;
  if (event == CUPTI_CBID_RESOURCE_STREAM_CREATED || event == CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING)
    cuptiGetStreamIdEx(resource.context, resource.resourceHandle.stream, 0, &stream);
  std::fprintf(
      output(),
      "resource %" PRIu64 " %u %" PRIu64 " %u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n", now(),
      event, has_context ? id_of(resource.context, cuptiGetContextId) : 0, stream, id_of(graph.graph, cuptiGetGraphId),
      id_of(graph.originalGraph, cuptiGetGraphId), id_of(graph.graphExec, cuptiGetGraphExecId),
      id_of(graph.node, cuptiGetGraphNodeId), id_of(graph.originalNode, cuptiGetGraphNodeId), graph.nodeType);
}

// The first two parameters of a call that records or waits, with a stream as its id.
std::array<uint64_t, 2> operands_of(const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName;
  const auto* words = static_cast<void* const*>(call.functionParams);
  const auto event = [&](int index) { return reinterpret_cast<uint64_t>(words[index]); };
  const auto stream = [&](int index) {
    uint32_t id = 0;
    cuptiGetStreamIdEx(call.context, static_cast<CUstream>(words[index]), name.ends_with("_ptsz"), &id);
    return uint64_t{id};
  };
  if (name.starts_with("cuEventRecord")) return {event(0), stream(1)};
  if (name.starts_with("cuStreamWaitEvent")) return {stream(0), event(1)};
  if (name.starts_with("cuEventSynchronize")) return {event(0), 0};
  if (name.starts_with("cuStreamSynchronize")) return {stream(0), 0};
  return {};
}

void write_call(CUpti_CallbackDomain domain, CUpti_CallbackId function, const CUpti_CallbackData& call) {
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  const std::array<uint64_t, 2> operands = operands_of(call);
  const int result = entering || call.functionReturnValue == nullptr ? 0 : *static_cast<int*>(call.functionReturnValue);
  std::fprintf(output(), "%s %" PRIu64 " %d %u %u %u %s %d %" PRIu64 " %" PRIu64 "\n", entering ? "enter" : "exit",
               now(), domain, function, call.correlationId, call.contextUid, call.functionName, result, operands[0],
               operands[1]);
  if (entering && domain == CUPTI_CB_DOMAIN_RUNTIME_API && function == CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020)
    cuptiActivityFlushAll(0);
}

void enable_unified_memory() {
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT})
    counters.push_back({CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  REPORT_FAILURE(cuptiActivityConfigureUnifiedMemoryCounter(counters.data(), counters.size()));
  REPORT_FAILURE(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER));
}

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain != CUPTI_CB_DOMAIN_RESOURCE) return write_call(domain, id, *static_cast<const CUpti_CallbackData*>(data));
  if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED && std::getenv("CAPTURE_UNIFIED_MEMORY")) enable_unified_memory();
  write_resource(id, data == nullptr ? CUpti_ResourceData{} : *static_cast<const CUpti_ResourceData*>(data));
}

void finish() {
  REPORT_FAILURE(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  std::fflush(output());
}

int write_push(const char* name) {
  std::fprintf(output(), "push %" PRIu64 " %s\n", now(), name);
  return 0;
}

int write_pop() {
  std::fprintf(output(), "pop %" PRIu64 "\n", now());
  return 0;
}

}  // namespace

extern "C" int InitializeInjection() {
  uint32_t version = 0;
  REPORT_FAILURE(cuptiGetVersion(&version));
  std::fprintf(output(), "injected %" PRIu64 " %u\n", now(), version);
  CUpti_SubscriberHandle subscriber = nullptr;
  REPORT_FAILURE(cuptiSubscribe(&subscriber, on_callback, nullptr));
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RESOURCE})
    REPORT_FAILURE(cuptiEnableDomain(1, subscriber, domain));
  REPORT_FAILURE(cuptiActivityRegisterTimestampCallback(now));
  REPORT_FAILURE(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
  REPORT_FAILURE(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
                          CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_OVERHEAD})
    REPORT_FAILURE(cuptiActivityEnable(kind));
  if (std::getenv("CAPTURE_WHOLE_GRAPHS")) REPORT_FAILURE(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
  std::atexit(finish);
  return 1;
}

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) == 0) return 0;
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(write_push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(write_pop);
  return 1;
}
