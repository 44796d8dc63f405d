// NVTX names streams and contexts by their handles, and only CUPTI can turn those into the ids in its records.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "spool/events.h"

namespace warpglass::collect {

// Set while CUPTI is tracing this process.
inline std::atomic<std::optional<uint32_t> (*)(spool::Named kind, void* handle)> cuda_id_of = nullptr;

}  // namespace warpglass::collect
