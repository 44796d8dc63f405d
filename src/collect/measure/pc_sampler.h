#pragma once

#include <memory>

#include "collect/measure/modules.h"
#include "collect/measure/sampler.h"

namespace warpglass::collect::measure {

// Samples the instructions that a context's warps are at, and why they stall there.
std::unique_ptr<Sampler> make_pc_sampler(const Api& api, Modules& modules, CUcontext context, uint32_t device);

}  // namespace warpglass::collect::measure
