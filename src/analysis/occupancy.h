// Theoretical occupancy: how many of a kernel's warps fit on one SM at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "report/tables.h"

namespace warpglass::analysis {

struct Occupancy {
  int64_t blocks_per_sm = 0;
  int64_t warps_per_sm = 0;
  double share = 0;  // of the warps that an SM can hold
  // What allows no more blocks, joined by '+': any of "warps", "registers", "shared_memory" and "blocks"; or
  // "carveout" if it is only that part of the SM's shared memory was left to the cache.
  std::string limiter;
  // The blocks that each would allow if it were the only limit; nothing where there is no limit.
  std::optional<int64_t> blocks_by_warps, blocks_by_registers, blocks_by_shared_memory;
};

// Nothing if a figure that it needs is missing or impossible.
std::optional<Occupancy> theoretical_occupancy(const report::Devices::Row& device, const report::Kernels::Row& kernel);

}  // namespace warpglass::analysis
