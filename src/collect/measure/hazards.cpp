#include "collect/measure/hazards.h"

#include <dirent.h>

#include <algorithm>
#include <span>

#include "collect/lane.h"
#include "collect/proc_files.h"

namespace warpglass::collect::measure {

std::set<int32_t> live_threads() {
  std::set<int32_t> threads;
  DIR* folder = opendir("/proc/self/task");
  if (folder == nullptr) return threads;
  while (const dirent* entry = readdir(folder)) {
    if (entry->d_name[0] != '.') threads.insert(static_cast<int32_t>(std::strtol(entry->d_name, nullptr, 10)));
  }
  closedir(folder);
  return threads;
}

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

bool Hazards::has_other_threads() const {
  const std::set<int32_t> threads = live_threads();
  return threads.empty() || std::ranges::any_of(threads, [&](int32_t thread) {
           if (thread == this_thread() || own_threads_.contains(thread)) return false;
           const std::string name = read_proc_file("/proc/self/task/" + std::to_string(thread) + "/comm");
           return !name.starts_with("cuda0") && !name.starts_with("cuda-EvtHandlr") && name != "warpglass\n";
         });
}

}  // namespace warpglass::collect::measure
