// The toy GPU's functions that have nothing to do. Their parameters are left out, and so are NVIDIA's headers.
#define SUCCEEDS(name) \
  extern "C" int name() { return 0; }
#define UNSUPPORTED(name) \
  extern "C" int name() { return 801; }

// NOLINTBEGIN(readability-identifier-naming)
// clang-format off
SUCCEEDS(cuCtxPushCurrent_v2) SUCCEEDS(cuCtxPopCurrent_v2) SUCCEEDS(cuCtxRecordEvent) SUCCEEDS(cuEventCreate)
SUCCEEDS(cuFuncLoad) SUCCEEDS(cuptiProfilerInitialize)
SUCCEEDS(cuptiProfilerGetCounterAvailability) SUCCEEDS(cuptiProfilerHostInitialize)
SUCCEEDS(cuptiProfilerHostDeinitialize) SUCCEEDS(cuptiProfilerHostGetSupportedChips)
SUCCEEDS(cuptiProfilerHostGetBaseMetrics)
SUCCEEDS(cuptiProfilerHostGetConfigImage) SUCCEEDS(cuptiRangeProfilerDisable)
SUCCEEDS(cuptiRangeProfilerCounterDataImageInitialize) SUCCEEDS(cuptiRangeProfilerDecodeData)
SUCCEEDS(cuMemAlloc_v2) SUCCEEDS(cuMemFree_v2) SUCCEEDS(cuModuleLoadData) SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuptiPCSamplingGetStallReasons) SUCCEEDS(cuptiPCSamplingSetConfigurationAttribute)
SUCCEEDS(cuptiPmSamplingGetCounterAvailability) SUCCEEDS(cuptiPmSamplingStart)
SUCCEEDS(cuptiPmSamplingStop) SUCCEEDS(cuptiPmSamplingGetCounterDataSize) SUCCEEDS(cuptiPmSamplingGetCounterDataInfo)
SUCCEEDS(cuptiPmSamplingCounterDataImageInitialize)
SUCCEEDS(cuptiSassMetricsGetDataProperties) SUCCEEDS(cuptiSassMetricsDisable)

UNSUPPORTED(cuKernelGetFunction) UNSUPPORTED(cuFuncGetName) UNSUPPORTED(cuGraphCreate) UNSUPPORTED(cuGraphClone)
UNSUPPORTED(cuGraphDestroy) UNSUPPORTED(cuGraphInstantiateWithFlags) UNSUPPORTED(cuGraphLaunch)
UNSUPPORTED(cuGraphGetNodes) UNSUPPORTED(cuGraphGetEdges_v2) UNSUPPORTED(cuGraphNodeGetType)
UNSUPPORTED(cuGraphKernelNodeGetParams_v2) UNSUPPORTED(cuGraphKernelNodeGetAttribute)
UNSUPPORTED(cuGraphMemcpyNodeGetParams) UNSUPPORTED(cuGraphMemsetNodeGetParams) UNSUPPORTED(cuMemcpy3DAsync_v2)
UNSUPPORTED(cuMemsetD2D8Async) UNSUPPORTED(cuMemsetD2D16Async) UNSUPPORTED(cuMemsetD2D32Async)
    // clang-format on
    // NOLINTEND(readability-identifier-naming)
