// What is traced. Header-only, so that the benchmark's bare CUPTI collects exactly the same.
#pragma once

#include <cupti.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace warpglass::collect::cuda {

// Traced inside a window.
inline constexpr std::array kWindowKinds = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                            CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
                                            CUPTI_ACTIVITY_KIND_OVERHEAD};

// Traced all the time: live memory inside a window depends on what was allocated before it.
inline constexpr std::array kStandingKinds = {CUPTI_ACTIVITY_KIND_MEMORY2};

// The calls that launch, copy, allocate or wait. PyTorch makes some 25 others for each launch. They are chosen by name,
// so that variants added by later versions of CUDA are included.
inline bool is_default_call(std::string_view name) {
  static constexpr auto kPrefixes = std::to_array<std::string_view>({"Launch",
                                                                     "GraphLaunch",
                                                                     "GraphInstantiate",
                                                                     "GraphUpload",
                                                                     "StreamBeginCapture",
                                                                     "StreamEndCapture",
                                                                     "Memcpy",
                                                                     "Memset",
                                                                     "MemPrefetch",
                                                                     "Malloc",
                                                                     "Free",
                                                                     "HostAlloc",
                                                                     "HostRegister",
                                                                     "HostUnregister",
                                                                     "MemAlloc",
                                                                     "MemFree",
                                                                     "MemHostAlloc",
                                                                     "MemHostRegister",
                                                                     "MemHostUnregister",
                                                                     "MemCreate",
                                                                     "MemRelease",
                                                                     "MemMap",
                                                                     "MemUnmap",
                                                                     "ArrayCreate",
                                                                     "Array3DCreate",
                                                                     "ArrayDestroy",
                                                                     "DeviceSynchronize",
                                                                     "ThreadSynchronize",
                                                                     "CtxSynchronize",
                                                                     "StreamSynchronize",
                                                                     "EventSynchronize",
                                                                     "StreamWait",
                                                                     "StreamWriteValue",
                                                                     "EventRecord",
                                                                     "CtxRecordEvent",
                                                                     "CtxWaitEvent",
                                                                     "WaitExternalSemaphores"});
  if (name.starts_with("__")) name.remove_prefix(2);  // what <<<>>> compiles to
  name.remove_prefix(std::min<size_t>(name.size(), name.starts_with("cuda") ? 4 : 2));
  return std::any_of(kPrefixes.begin(), kPrefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

constexpr CUpti_CallbackId kCallIdLimit = 2048;

// `get_name` is cuptiGetCallbackName, and `visit` takes each function's id and name.
template <class GetName, class Visit>
void for_each_call(GetName get_name, CUpti_CallbackDomain domain, Visit visit) {
  for (CUpti_CallbackId id = 1; id < kCallIdLimit; ++id) {
    const char* name = nullptr;
    if (get_name(domain, id, &name) == CUPTI_SUCCESS && name != nullptr) visit(id, name);
  }
}

}  // namespace warpglass::collect::cuda
