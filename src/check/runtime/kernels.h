// The kernels that are launched, and how each is checked.
#pragma once

#include "check/runtime/gpu.h"

namespace warpglass::check::runtime {

struct Kernel {
  uint32_t id = 0;
  bool shows_its_writes = false;  // to `init`
  struct Parameter {
    size_t offset;
    size_t size;
  };
  std::vector<Parameter> parameters;

  // All that may be pointers among a launch's arguments, given as for cuLaunchKernel.
  void add_pointers(void** arguments, void** extra, std::vector<uint64_t>& pointers) const;
};

// The first time, this links the checks in its module to the context. `handle` may be a CUkernel too.
std::shared_ptr<const Kernel> kernel_of(Gpu& gpu, CUfunction handle);
// When handles may be used again for others.
void forget_kernels();

}  // namespace warpglass::check::runtime
