// Steps that speak to a profiler, or act as one.
#include <cuda_profiler_api.h>
#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include "steps.h"

namespace {

void push(const std::string& name) { nvtxRangePushA(name.c_str()); }
void pop() { nvtxRangePop(); }
void profiler_start() { CHECK(cudaProfilerStart()); }
void profiler_stop() { CHECK(cudaProfilerStop()); }

// Becomes a client of the CUPTI library at that path, and prints CUPTI's answer.
void subscribe(const std::string& path) {
  void* cupti = dlopen(path.c_str(), RTLD_NOW);
  if (cupti == nullptr) {
    std::fprintf(stderr, "%s\n", dlerror());
    std::exit(1);
  }
  const auto cupti_subscribe = reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(cupti, "cuptiSubscribe"));
  const CUpti_CallbackFunc ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  CUpti_SubscriberHandle subscriber = nullptr;
  std::printf("subscribe_status=%d\n", cupti_subscribe(&subscriber, ignore, nullptr));
}

}  // namespace

Steps profiler_steps() {
  return {{"push", push},
          {"pop", pop},
          {"profiler_start", profiler_start},
          {"profiler_stop", profiler_stop},
          {"subscribe", subscribe}};
}
