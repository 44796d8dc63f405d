// What CUPTI tells us as it happens.
#pragma once

#include "collect/cuda/tracer.h"

namespace warpglass::collect::cuda {

// Subscribes `tracer` and asks for the callbacks. False if CUPTI refuses.
bool subscribe_to_callbacks(Tracer& tracer);

}  // namespace warpglass::collect::cuda
