// How theoretical occupancy would move if one thing about a launch changed.
#pragma once

#include <string_view>
#include <vector>

#include "report/tables.h"

namespace warpglass::analysis {

struct OccupancyCurve {
  struct Point {
    int64_t value;
    double occupancy;
    bool current;
  };

  std::string_view varied;  // "block_threads", "registers" or "shared_bytes"
  std::vector<Point> points;
};

// Every block size in whole warps; of registers and shared memory, the most that each step of occupancy allows. Each
// curve also has the launch's own value. None if occupancy cannot be worked out.
std::vector<OccupancyCurve> occupancy_curves(const report::Devices::Row& device, const report::Kernels::Row& kernel);

}  // namespace warpglass::analysis
