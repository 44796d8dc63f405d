// The CUPTI and driver functions that we call, bound at run time.
#pragma once

#include <cupti.h>

#include <optional>
#include <string>

#include "base/shared_library.h"
#include "chip/call.h"

namespace warpglass::collect::cuda {

// clang-format off
#define WARPGLASS_REQUIRED_CUPTI(F) \
  F(cuptiGetVersion) F(cuptiGetResultString) F(cuptiSubscribe) \
  F(cuptiUnsubscribe) F(cuptiEnableCallback) F(cuptiGetCallbackName) \
  F(cuptiSetThreadIdType) F(cuptiGetContextId) F(cuptiGetDeviceId) \
  F(cuptiGetStreamIdEx) F(cuptiGetGraphNodeId) F(cuptiActivityEnable) \
  F(cuptiActivityDisable) F(cuptiActivityRegisterCallbacks) F(cuptiActivityRegisterTimestampCallback) \
  F(cuptiActivitySetAttribute) F(cuptiActivityFlushAll) F(cuptiActivityGetNextRecord) \
  F(cuptiActivityGetNumDroppedRecords) F(cuptiActivityConfigureUnifiedMemoryCounter)

// Null in older versions.
#define WARPGLASS_OPTIONAL_CUPTI(F) F(cuptiSubscribe_v2)

#define WARPGLASS_DRIVER(F) \
  F(cuDriverGetVersion) F(cuDeviceGetCount) F(cuDeviceGetName) \
  F(cuDeviceGetUuid_v2) F(cuDeviceTotalMem_v2) F(cuDeviceGetAttribute)
// clang-format on

struct Driver {
  WARPGLASS_DRIVER(WARPGLASS_FUNCTION_POINTER)
  int version = 0;
};

struct Cupti {
  WARPGLASS_REQUIRED_CUPTI(WARPGLASS_FUNCTION_POINTER)
  WARPGLASS_OPTIONAL_CUPTI(WARPGLASS_FUNCTION_POINTER)
  uint32_t version = 0;
  SharedLibrary library;

  // As in "cuptiSubscribe gave CUPTI_ERROR_NOT_INITIALIZED".
  std::string describe(const char* call, CUptiResult result) const;
};

std::optional<Driver> load_driver();

// A copy that is in the process already comes first: two would collide. On failure `error` says why.
std::optional<Cupti> load_cupti(const Driver& driver, std::string& error);

}  // namespace warpglass::collect::cuda
