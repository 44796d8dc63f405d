// The driver's side of the toy GPU, and CUPTI's counters for it. STANDIN_REFUSAL is the error that starting them gives.
#include "toy_gpu.h"

#include <cupti_checkpoint.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "controls.h"

namespace {

using standin::ToyKernel;

constexpr size_t kMetricsInPass = 10;
constexpr size_t kMostPasses = 4;

// What the passes so far have seen, as kept in a counter-data image.
struct Counted {
  size_t passes;
  double duration_ns, instructions;
};

CUctx_st* const context = standin::handle_of<CUcontext>(1);
int memory = 0;
int saved_memory = 0;
uint32_t correlation = 0;
std::atomic<bool> kernel_waits = false;
size_t metric_count = 0;      // of the latest configuration, whose image has so many bytes
size_t open_with_passes = 0;  // of the first configuration since the profiler was opened
size_t passes_started = 0;
Counted* image = nullptr;
bool counting = false;

size_t passes_for(size_t metrics) { return metrics <= kMetricsInPass ? 1 : kMostPasses; }

template <class Function>
Function* from_cupti(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(std::getenv("WARPGLASS_CUPTI"), RTLD_NOW), name));
}

template <class Body>
void as_call(CUpti_CallbackId id, const char* name, const void* parameters, const char* symbol, Body body) {
  const auto notify = from_cupti<decltype(standin_notify)>("standin_notify");
  uint64_t client_data = 0;
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData call{CUPTI_API_ENTER, name, parameters, &result, symbol, context, 1, &client_data, ++correlation};
  notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
  body();
  call.callbackSite = CUPTI_API_EXIT;
  notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
}

// As on a real GPU, tracing adds instructions, and a launch that is counted blocks until its kernel ends.
void run(const ToyKernel& kernel) {
  static auto* const is_enabled = from_cupti<decltype(standin_is_enabled)>("standin_is_enabled");
  const bool was_enabled = is_enabled(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (kernel.queueing_ns > 0) usleep(kernel.queueing_ns / 1000);
  ++memory;
  kernel_waits = kernel.waits_for_release;
  while (counting && kernel_waits) usleep(1000);
  const uint64_t start = standin::now();
  CUpti_ActivityKernel10 record{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  record.registersPerThread = 16;
  record.start = start;
  record.end = start + kernel.duration_ns;
  record.contextId = record.streamId = 1;
  record.gridX = record.gridY = record.gridZ = record.blockX = record.blockY = record.blockZ = 1;
  record.correlationId = correlation;
  record.name = kernel.name;
  const bool traced =
      from_cupti<decltype(standin_add_record)>("standin_add_record")(reinterpret_cast<CUpti_Activity*>(&record), start);
  while (standin::now() < start + kernel.duration_ns) continue;
  if (was_enabled && !is_enabled(record.kind)) std::puts("tracing ended inside a launch");
  if (!counting) return;
  if (image->passes++ > 0) return;
  image->duration_ns = static_cast<double>(kernel.duration_ns);
  image->instructions = kernel.instructions * (traced ? 1.4 : 1);
}

double value_of(std::string_view metric, size_t position, const Counted& counted) {
  if (counted.passes == 0 || (position >= kMetricsInPass && counted.passes < kMostPasses)) return NAN;
  if (metric == "gpu__time_duration.sum") return counted.duration_ns;
  return metric.ends_with(".sum") ? counted.instructions : 50;
}

void notify_of_context(CUpti_CallbackId id) {
  const CUpti_ResourceData resource{context};
  from_cupti<decltype(standin_notify)>("standin_notify")(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

}  // namespace

void toy_create_context() { notify_of_context(CUPTI_CBID_RESOURCE_CONTEXT_CREATED); }
void toy_destroy_context() { notify_of_context(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING); }

CUptiResult toy_refusal(CUptiResult otherwise) {
  const char* error = std::getenv("STANDIN_REFUSAL");
  return error == nullptr ? otherwise : static_cast<CUptiResult>(std::strtol(error, nullptr, 10));
}

void toy_call(CUpti_CallbackId id, const char* name) {
  as_call(id, name, nullptr, nullptr, [] {});
}

void toy_launch(ToyKernel& kernel, CUstream stream) {
  const cuLaunchKernel_params parameters{reinterpret_cast<CUfunction>(&kernel), 1, 1, 1, 1, 1, 1, 0, stream};
  as_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel", &parameters, kernel.name, [&] { run(kernel); });
}

void toy_release_waiting_kernel() { kernel_waits = false; }
size_t toy_passes() { return passes_started; }
int toy_memory() { return memory; }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

CUresult cuLaunchKernelEx(const CUlaunchConfig*, CUfunction function, void**, void**) {
  if (function != nullptr) run(*reinterpret_cast<ToyKernel*>(function));  // else it is the sweep of the caches
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent) { return kernel_waits ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; }

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) {
  *value = 0;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  *total = 100;
  *free = std::getenv("STANDIN_MEMORY_FULL") != nullptr ? 10 : 90;
  return CUDA_SUCCESS;
}

CUptiResult NV::Cupti::Checkpoint::cuptiCheckpointSave(CUpti_Checkpoint* const) {
  saved_memory = memory;
  return CUPTI_SUCCESS;
}

CUptiResult NV::Cupti::Checkpoint::cuptiCheckpointRestore(CUpti_Checkpoint* const) {
  memory = saved_memory;
  return CUPTI_SUCCESS;
}

// Freeing memory waits for the GPU.
CUptiResult NV::Cupti::Checkpoint::cuptiCheckpointFree(CUpti_Checkpoint* const) {
  while (kernel_waits) usleep(1000);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* parameters) {
  parameters->pChipName = "TOY";
  return CUPTI_SUCCESS;
}

// It has no counters of tensor operations.
CUptiResult cuptiProfilerHostGetMetricProperties(CUpti_Profiler_Host_GetMetricProperties_Params* parameters) {
  return std::strstr(parameters->pMetricName, "ops_path") != nullptr ? CUPTI_ERROR_INVALID_METRIC_NAME : CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetSubMetrics(CUpti_Profiler_Host_GetSubMetrics_Params* parameters) {
  static std::array endings = {".sum", ".avg", ".avg.per_second", ".avg.pct_of_peak_sustained_active",
                               ".avg.pct_of_peak_sustained_elapsed"};
  parameters->ppSubMetrics = endings.data();
  parameters->numOfSubmetrics = endings.size();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params* parameters) {
  metric_count = parameters->numMetrics;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params* parameters) {
  parameters->configImageSize = metric_count;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* parameters) {
  parameters->numOfPasses = passes_for(parameters->configImageSize);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* parameters) {
  const auto& counted = *reinterpret_cast<const Counted*>(parameters->pCounterDataImage);
  for (size_t i = 0; i < parameters->numMetrics; ++i)
    parameters->pMetricValues[i] = value_of(parameters->ppMetricNames[i], i, counted);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params* parameters) {
  parameters->counterDataSize = sizeof(Counted);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* parameters) {
  parameters->pRangeProfilerObject = standin::handle_of<CUpti_RangeProfiler_Object*>(1);
  open_with_passes = 0;
  return CUPTI_SUCCESS;
}

// The real one would go on with its first configuration, and say nothing.
CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* parameters) {
  if (open_with_passes == 0) open_with_passes = passes_for(parameters->configSize);
  if (open_with_passes != passes_for(parameters->configSize)) return CUPTI_ERROR_INVALID_OPERATION;
  image = reinterpret_cast<Counted*>(parameters->pCounterDataImage);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params*) {
  if (const CUptiResult refused = toy_refusal(CUPTI_SUCCESS)) return refused;
  usleep(1000);
  ++passes_started;
  counting = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params*) {
  counting = false;
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
