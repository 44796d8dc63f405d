#include "analysis/kernel/occupancy_curves.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/occupancy.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using Field = int64_t Kernels::Row::*;

constexpr int64_t kMostRegisters = 255;
constexpr int64_t kMostBlockThreads = 1024;

class Plotter {
 public:
  Plotter(const Devices::Row& device, const Kernels::Row& kernel) : device_(device), kernel_(kernel) {}

  // The greatest value of each step, up to `most`. Occupancy only falls as the value grows.
  std::set<int64_t> steps(Field field, int64_t most) const {
    std::set<int64_t> ends;
    for (int64_t low = 0; low <= most && at(field, low) > 0; ++low) {
      const double level = at(field, low);
      for (int64_t high = most; low < high;) {
        const int64_t middle = (low + high + 1) / 2;
        if (at(field, middle) == level) {
          low = middle;
        } else {
          high = middle - 1;
        }
      }
      ends.insert(low);
    }
    return ends;
  }

  OccupancyCurve curve(std::string_view varied, Field field, std::set<int64_t> values, double now) const {
    OccupancyCurve curve{varied};
    values.insert(kernel_.*field);
    for (const int64_t value : values) {
      const bool current = value == kernel_.*field;
      curve.points.push_back({value, current ? now : at(field, value), current});
    }
    return curve;
  }

 private:
  double at(Field field, int64_t value) const {
    Kernels::Row changed = kernel_;
    changed.*field = value;
    changed.shared_config_bytes = kNull;  // the driver would choose it anew
    return theoretical_occupancy(device_, changed).value_or(Occupancy{}).share;
  }

  const Devices::Row& device_;
  const Kernels::Row& kernel_;
};

}  // namespace

std::vector<OccupancyCurve> occupancy_curves(const Devices::Row& device, const Kernels::Row& kernel) {
  const std::optional<Occupancy> now = theoretical_occupancy(device, kernel);
  if (!now) return {};
  Kernels::Row flat = kernel;
  flat.block_x *= std::exchange(flat.block_y, 1) * std::exchange(flat.block_z, 1);
  const Plotter plotter(device, flat);

  std::set<int64_t> sizes;
  for (int64_t size = device.warp_size; size <= std::min(device.max_threads_per_block, kMostBlockThreads);
       size += device.warp_size) {
    sizes.insert(size);
  }
  const Field registers = &Kernels::Row::registers;
  const Field shared = &Kernels::Row::shared_bytes;
  return {plotter.curve("block_threads", &Kernels::Row::block_x, sizes, now->share),
          plotter.curve("registers", registers, plotter.steps(registers, kMostRegisters), now->share),
          plotter.curve("shared_bytes", shared, plotter.steps(shared, device.shared_bytes_per_sm), now->share)};
}

}  // namespace warpglass::analysis
