#pragma once

#include "collect/cuda/libraries.h"

namespace warpglass::collect::cuda {

// Sends the properties of every visible GPU. False while the driver is still starting.
bool describe_devices(const Driver& driver);

}  // namespace warpglass::collect::cuda
