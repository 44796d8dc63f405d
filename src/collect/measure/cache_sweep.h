#pragma once

#include "collect/measure/api.h"

namespace warpglass::collect::measure {

// Empties the caches of the program's data, by reading a buffer several times their size. Writing one would leave
// dirty lines, whose write-back the next kernel would be charged for. Throws Refusal.
class CacheSweep {
 public:
  CacheSweep(const Api& api, uint32_t device) : api_(api), device_(device) {}

  // Before memory is saved, since it may not be allocated between that and restoring it.
  void prepare();
  void launch();
  // Gives the memory back to the program.
  void release();

 private:
  const Api& api_;
  uint32_t device_;
  CUfunction kernel_ = nullptr;
  CUdeviceptr buffer_ = 0;
  unsigned blocks_ = 0;
};

}  // namespace warpglass::collect::measure
