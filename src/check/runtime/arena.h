// Device memory with nothing mapped on either side of it.
#pragma once

#include <optional>
#include <vector>

#include "check/runtime/gpu.h"

namespace warpglass::check::runtime {

struct Mapping {
  uint32_t slot = 0;
  uint32_t slots = 0;
  CUdeviceptr begin = 0;
  uint64_t bytes = 0;
  CUmemGenericAllocationHandle handle = 0;
};

// Not for several threads at once.
class Arena {
 public:
  Arena();

  CUdeviceptr begin() const { return begin_; }
  uint64_t bytes() const { return uint64_t{taken_.size()} << kSlotShift; }

  // New memory of at least `bytes`.
  std::optional<Mapping> map(CUdevice device, uint64_t bytes);
  // Memory that another process made.
  std::optional<Mapping> map(CUdevice device, CUmemGenericAllocationHandle handle, uint64_t bytes);
  void unmap(const Mapping& mapping);

 private:
  std::optional<uint32_t> take_slots(uint32_t count);

  CUdeviceptr begin_ = 0;
  std::vector<bool> taken_;
  uint32_t next_ = 0;  // Slots are used in turn, so a freed address stays dead for as long as can be.
};

}  // namespace warpglass::check::runtime
