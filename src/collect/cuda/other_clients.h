#pragma once

#include "collect/cuda/tracer.h"

namespace warpglass::collect::cuda {

// CUPTI serves one client, and some profilers inside programs throw when it refuses them. So when the program
// subscribes, or registers buffers, `tracer` stands down first, and the program gets what it would have unprofiled.
void give_way_to_other_clients(Tracer& tracer);

}  // namespace warpglass::collect::cuda
