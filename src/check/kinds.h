// The tools and the faults that they find. Host and GPU code share this.
#pragma once

#include <cstdint>

namespace warpglass::check {

using ToolSet = uint32_t;
constexpr ToolSet kMemory = 1;
constexpr ToolSet kRace = 2;
constexpr ToolSet kInit = 4;
constexpr ToolSet kSync = 8;
constexpr ToolSet kAllTools = kMemory | kRace | kInit | kSync;

enum class Kind : uint8_t {
  // memory
  kOutOfBounds,
  kMisaligned,
  kUseAfterFree,
  kOverwrittenGuard,  // canary bytes beside an allocation changed
  kGpuFault,          // the GPU ended a kernel; every tool reports this
  kDoubleFree,
  kInvalidFree,
  kBadCopy,  // or fill
  kLeak,
  kFailedCall,
  // race
  kWriteWrite,
  kReadAfterWrite,
  kWriteAfterRead,
  // init
  kUninitialised,
  // sync
  kDivergentBarrier,
  kWrongMask,
};

}  // namespace warpglass::check
