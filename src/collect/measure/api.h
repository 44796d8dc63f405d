// The driver and CUPTI functions that measuring needs, beyond those of tracing.
#pragma once

#include <cupti.h>
#include <cupti_checkpoint.h>
#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#include "chip/chip.h"
#include "collect/cuda/libraries.h"

namespace warpglass::collect::measure {

// clang-format off
#define WARPGLASS_MEASURING_DRIVER(F) \
  F(cuCtxPushCurrent_v2) F(cuCtxPopCurrent_v2) F(cuCtxRecordEvent) F(cuDeviceGetAttribute) \
  F(cuEventCreate) F(cuEventQuery) F(cuKernelGetFunction) F(cuFuncLoad) F(cuFuncGetAttribute) F(cuFuncGetName) \
  F(cuLaunchKernelEx) F(cuMemGetInfo_v2) F(cuMemAlloc_v2) F(cuMemFree_v2) F(cuModuleLoadData) F(cuModuleGetFunction) \
  F(cuGraphCreate) F(cuGraphClone) F(cuGraphDestroy) F(cuGraphInstantiateWithFlags) F(cuGraphLaunch) \
  F(cuGraphGetNodes) F(cuGraphGetEdges_v2) F(cuGraphNodeGetType) F(cuGraphKernelNodeGetParams_v2) \
  F(cuGraphKernelNodeGetAttribute) F(cuGraphMemcpyNodeGetParams) F(cuGraphMemsetNodeGetParams) \
  F(cuMemcpy3DAsync_v2) F(cuMemsetD2D8Async) F(cuMemsetD2D16Async) F(cuMemsetD2D32Async)

// Calling one that is null is refused like any other failure.
#define WARPGLASS_MEASURING_CUPTI(F) \
  F(cuptiProfilerInitialize) F(cuptiDeviceGetChipName) F(cuptiProfilerGetCounterAvailability) \
  F(cuptiRangeProfilerEnable) F(cuptiRangeProfilerDisable) F(cuptiRangeProfilerGetCounterDataSize) \
  F(cuptiRangeProfilerCounterDataImageInitialize) F(cuptiRangeProfilerSetConfig) F(cuptiRangeProfilerStart) \
  F(cuptiRangeProfilerStop) F(cuptiRangeProfilerPushRange) F(cuptiRangeProfilerPopRange) \
  F(cuptiRangeProfilerDecodeData) \
  F(cuptiPmSamplingGetCounterAvailability) F(cuptiPmSamplingEnable) F(cuptiPmSamplingDisable) \
  F(cuptiPmSamplingSetConfig) F(cuptiPmSamplingStart) F(cuptiPmSamplingStop) F(cuptiPmSamplingDecodeData) \
  F(cuptiPmSamplingGetCounterDataSize) F(cuptiPmSamplingCounterDataImageInitialize) \
  F(cuptiPmSamplingGetCounterDataInfo) F(cuptiPmSamplingCounterDataGetSampleInfo) \
  F(cuptiPCSamplingEnable) F(cuptiPCSamplingDisable) F(cuptiPCSamplingSetConfigurationAttribute) \
  F(cuptiPCSamplingGetData) F(cuptiPCSamplingGetNumStallReasons) F(cuptiPCSamplingGetStallReasons) F(cuptiGetCubinCrc) \
  F(cuptiSassMetricsGetProperties) F(cuptiSassMetricsSetConfig) F(cuptiSassMetricsEnable) F(cuptiSassMetricsDisable) \
  F(cuptiSassMetricsGetDataProperties) F(cuptiSassMetricsFlushData)
// clang-format on

using Checkpoint = NV::Cupti::Checkpoint::CUpti_Checkpoint;

struct Api {
  WARPGLASS_MEASURING_DRIVER(WARPGLASS_FUNCTION_POINTER)
  WARPGLASS_MEASURING_CUPTI(WARPGLASS_FUNCTION_POINTER)
  WARPGLASS_FUNCTION_POINTER(cuptiGetGraphExecId)
  // From a library beside CUPTI's. Null without it.
  CUptiResult (*save_memory)(Checkpoint*) = nullptr;
  CUptiResult (*restore_memory)(Checkpoint*) = nullptr;
  CUptiResult (*free_saved_memory)(Checkpoint*) = nullptr;

  chip::HostApi host;
  const cuda::Cupti* tracing = nullptr;

  // Nothing before CUDA 12.6.
  static std::optional<Api> bind(const cuda::Cupti& cupti);

  // Initialises CUPTI's profiler, as all counting needs. Throws Refusal.
  std::string chip_name(uint32_t device) const;
};

// Throws Refusal.
void check(const char* function, CUresult result);

}  // namespace warpglass::collect::measure

#define WARPGLASS_DRIVER_CALL(api, name, ...) ::warpglass::collect::measure::check(#name, (api).name(__VA_ARGS__))
