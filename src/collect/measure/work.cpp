#include "collect/measure/work.h"

#include <algorithm>
#include <span>

#include "collect/cuda/kernel_times.h"

namespace warpglass::collect::measure {
namespace {

std::array<int32_t, 3> dimensions(unsigned x, unsigned y, unsigned z) {
  return {static_cast<int32_t>(x), static_cast<int32_t>(y), static_cast<int32_t>(z)};
}

spool::Kernel shape_of(const Work& work) {
  const CUlaunchConfig& config = work.config;
  return {.work = {.context = work.context_id},
          .name = cuda::kernel_name_id(work.symbol),
          .grid = dimensions(config.gridDimX, config.gridDimY, config.gridDimZ),
          .block = dimensions(config.blockDimX, config.blockDimY, config.blockDimZ),
          .dynamic_shared_bytes = static_cast<int32_t>(config.sharedMemBytes),
          .cooperative = work.cooperative};
}

}  // namespace

Work launch_of(const CUpti_CallbackData& call, bool extended, bool cooperative, bool per_thread_stream) {
  Work work{.context = call.context, .context_id = call.contextUid, .correlation = call.correlationId};
  if (call.symbolName != nullptr) work.symbol = call.symbolName;
  work.cooperative = cooperative;
  if (extended) {
    const auto& given = *static_cast<const cuLaunchKernelEx_params*>(call.functionParams);
    if (given.config != nullptr) work.config = *given.config;
    work.function = given.f;
    work.parameters = given.kernelParams;
    work.extra = given.extra;
  } else {
    // The cooperative call has the same parameters, but for the last.
    const auto& given = *static_cast<const cuLaunchKernel_params*>(call.functionParams);
    work.config = {given.gridDimX,  given.gridDimY,  given.gridDimZ,       given.blockDimX,
                   given.blockDimY, given.blockDimZ, given.sharedMemBytes, given.hStream};
    work.function = given.f;
    work.parameters = given.kernelParams;
    work.extra = cooperative ? nullptr : given.extra;
  }
  work.config.hStream = explicit_stream(work.config.hStream, per_thread_stream);
  return work;
}

uint64_t Work::key() const { return graph != nullptr ? graph_id : cuda::class_key(shape_of(*this)); }

CUfunction Work::load(const Api& api) const {
  CUfunction loaded = nullptr;
  int registers = 0;
  if (api.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function) == CUDA_SUCCESS ||
      api.cuKernelGetFunction(&loaded, reinterpret_cast<CUkernel>(function)) != CUDA_SUCCESS) {
    loaded = function;
  }
  api.cuFuncLoad(loaded);
  return loaded;
}

void Work::launch(const Api& api) const {
  CUlaunchConfig again = config;
  CUlaunchAttribute together{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}};
  if (cooperative) {
    again.attrs = &together;
    again.numAttrs = 1;
  }
  WARPGLASS_DRIVER_CALL(api, cuLaunchKernelEx, &again, function, parameters, extra);
}

spool::GpuWork Work::as_traced(const Api& api, uint32_t device, int64_t start, int64_t end) const {
  uint32_t stream = 0;
  const bool per_thread = config.hStream == CU_STREAM_PER_THREAD;
  api.tracing->cuptiGetStreamIdEx(context, per_thread || in_default_stream() ? nullptr : config.hStream,
                                  per_thread ? 1 : 0, &stream);
  return {start, end, 0, graph_id, device, context_id, stream, correlation};
}

spool::Kernel Work::as_traced_kernel(const Api& api, const spool::GpuWork& work) const {
  constexpr int kLeastRegisters = 16;  // that CUPTI reports
  const auto attribute = [&, loaded = load(api)](CUfunction_attribute which) {
    int value = 0;
    api.cuFuncGetAttribute(&value, which, loaded);
    return value;
  };
  spool::Kernel kernel = shape_of(*this);
  kernel.work = work;
  kernel.registers = static_cast<uint16_t>(std::max(attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), kLeastRegisters));
  kernel.static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  kernel.local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  kernel.shared_config_bytes = spool::kNoId;
  kernel.cluster = {static_cast<uint32_t>(attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)),
                    static_cast<uint32_t>(attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT)),
                    static_cast<uint32_t>(attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH))};
  for (const CUlaunchAttribute& given : std::span(config.attrs, config.numAttrs)) {
    const auto& cluster = given.value.clusterDim;
    if (given.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) kernel.cluster = {cluster.x, cluster.y, cluster.z};
    if (given.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) kernel.cooperative = given.value.cooperative != 0;
  }
  return kernel;
}

}  // namespace warpglass::collect::measure
