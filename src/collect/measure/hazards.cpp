#include "collect/measure/hazards.h"

#include <algorithm>
#include <span>

namespace warpglass::collect::measure {

Hazards::Kind Hazards::kind_of(std::string_view function) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return function.starts_with(prefix); });
  };
  if (is_one_of({"cuMemHostAlloc", "cuMemAllocHost", "cuMemHostRegister", "cuMemAllocManaged"}))
    return Kind::kHostMemory;
  if (is_one_of({"cuCtxEnablePeerAccess", "cuIpcOpenMemHandle", "cuIpcGetMemHandle", "cuMemImportFromShareableHandle",
                 "cuMemExportToShareableHandle", "cuMemPoolImport", "cuMemPoolExport", "cuMemPoolSetAccess",
                 "cuMulticastBind", "cuImportExternal", "cuGraphicsMapResources", "cuMemGetHandleForAddressRange",
                 "cuPointerSetAttribute"})) {  // the last two are how network cards get at GPU memory
    return Kind::kPeers;
  }
  if (function == "cuMemSetAccess") return Kind::kAccessGranted;
  if (function.starts_with("cuStreamBeginCapture")) return Kind::kCaptureBegun;
  return function.starts_with("cuStreamEndCapture") ? Kind::kCaptureEnded : Kind::kNone;
}

void Hazards::note(Kind kind, const CUpti_CallbackData& call, bool succeeded) {
  // A capture that has failed is over all the same.
  if (!succeeded && kind != Kind::kCaptureEnded) return;
  if (kind == Kind::kHostMemory) host_memory_ = true;
  if (kind == Kind::kPeers) peers_ = true;
  const std::lock_guard lock(mutex_);
  if (kind == Kind::kAccessGranted) {
    const auto& granted = *static_cast<const cuMemSetAccess_params*>(call.functionParams);
    for (const CUmemAccessDesc& access : std::span(granted.desc, granted.count)) {
      if (access.location.type != CU_MEM_LOCATION_TYPE_DEVICE) host_memory_ = true;
      if (access.location.type == CU_MEM_LOCATION_TYPE_DEVICE) devices_granted_.insert(access.location.id);
    }
    if (devices_granted_.size() > 1) peers_ = true;
  } else if (kind == Kind::kCaptureBegun || kind == Kind::kCaptureEnded) {
    CUstream stream = static_cast<const cuStreamEndCapture_params*>(call.functionParams)->hStream;
    if (kind == Kind::kCaptureBegun) capturing_.insert(stream);
    if (kind == Kind::kCaptureEnded) capturing_.extract(stream);
    captures_ = capturing_.size();
  }
}

}  // namespace warpglass::collect::measure
