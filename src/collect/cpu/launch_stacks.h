// What the CUDA source asks of this folder.
#pragma once

#include <cstdint>

namespace warpglass::collect::cpu {

// By now the program has loaded any Python and PyTorch that it uses.
void on_cuda_start();

// The key of the calling thread's stack; 0 without --stacks.
uint64_t launch_stack();

}  // namespace warpglass::collect::cpu
