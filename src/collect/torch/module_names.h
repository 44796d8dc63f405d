// Names the torch.nn.Module that is running, from the Python frames that are inside a call of one. Hooks on modules
// would be simpler, but they slow every call and change what torch.compile makes of the program.
#pragma once

#include <array>
#include <cstdint>

#include "collect/cpu/python.h"

namespace warpglass::collect::torch {

// The modules on one thread's stack.
class ModuleChain {
 public:
  // For each frame, from the innermost outwards.
  void consider(cpu::PythonFrames& frame);

  // The key of the innermost one's name, as in "Model.layers.0.linear"; 0 if there is none. The first time that it
  // meets a module it takes the GIL, so the caller must be an operator that Python has called.
  uint64_t define(cpu::Definitions& definitions) const;

 private:
  std::array<uintptr_t, 32> modules_;
  size_t count_ = 0;
  uint64_t hash_ = 0;
};

}  // namespace warpglass::collect::torch
