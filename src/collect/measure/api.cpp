#include "collect/measure/api.h"

namespace warpglass::collect::measure {
namespace {

bool bind_driver(Api& functions) {
  const SharedLibrary library = SharedLibrary::open("libcuda.so.1");
  bool complete = true;
  WARPGLASS_MEASURING_DRIVER(WARPGLASS_BIND_FUNCTION)
  return complete;
}

void bind_cupti(const SharedLibrary& library, Api& functions) {
  [[maybe_unused]] bool complete = true;
  WARPGLASS_MEASURING_CUPTI(WARPGLASS_BIND_FUNCTION)
  WARPGLASS_BIND_FUNCTION(cuptiGetGraphExecId)
  const SharedLibrary checkpoint = library.open_neighbour("libcheckpoint.so");
  checkpoint.bind(functions.save_memory, "cuptiCheckpointSave");
  checkpoint.bind(functions.restore_memory, "cuptiCheckpointRestore");
  checkpoint.bind(functions.free_saved_memory, "cuptiCheckpointFree");
}

}  // namespace

std::optional<Api> Api::bind(const cuda::Cupti& cupti) {
  const std::optional<chip::HostApi> host = chip::HostApi::bind(cupti.library);
  Api api;
  if (!host || !bind_driver(api)) return std::nullopt;
  bind_cupti(cupti.library, api);
  api.host = *host;
  api.tracing = &cupti;
  return api;
}

std::string Api::chip_name(uint32_t device) const {
  WARPGLASS_CALL(*this, cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
  return WARPGLASS_CALL(*this, cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, .deviceIndex = device)
      .pChipName;
}

void check(const char* function, CUresult result) {
  if (result == CUDA_SUCCESS) return;
  throw chip::Refusal(function, result == CUDA_ERROR_OUT_OF_MEMORY ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_ERROR_UNKNOWN);
}

}  // namespace warpglass::collect::measure
