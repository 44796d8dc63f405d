#include "analysis/kernel/computed_metrics.h"

#include <cmath>

#include "analysis/occupancy.h"

namespace warpglass::analysis {
namespace {

// What is missing is NaN, and so is all that is worked out from it.
double real(int64_t value) { return value == report::kNull ? NAN : static_cast<double>(value); }

}  // namespace

std::map<std::string, double> computed_metrics(const RunKernels& run, const LaunchClass& group) {
  const report::Kernels::Row& shape = group.shape;
  const report::Devices::Row device =
      run.devices.contains(shape.device) ? run.devices.at(shape.device) : report::Devices::Row{};
  const double blocks = real(shape.grid_x) * real(shape.grid_y) * real(shape.grid_z);
  std::map<std::string, double> values = {
      {"launch__grid_size", blocks},
      {"launch__block_size", real(shape.block_x) * real(shape.block_y) * real(shape.block_z)},
      {"launch__registers_per_thread", real(shape.registers)},
      {"launch__shared_mem_per_block_static", real(shape.shared_bytes) - real(shape.dynamic_shared_bytes)},
      {"launch__shared_mem_per_block_dynamic", real(shape.dynamic_shared_bytes)},
      {"launch__shared_mem_config_size", real(shape.shared_config_bytes)},
      {"launch__local_mem_per_thread", real(shape.local_bytes)},
      {"launch__sm_count", real(device.sm_count)},
      {"device__memory_bytes", real(device.memory_bytes)},
      {"device__peak_memory_bytes_per_s", real(device.peak_memory_bytes_per_s)}};
  if (run.memory_used.contains(shape.device)) values["device__memory_used_bytes"] = run.memory_used.at(shape.device);
  if (const std::optional<Occupancy> occupancy = theoretical_occupancy(device, shape)) {
    values["launch__blocks_per_sm"] = real(occupancy->blocks_per_sm);
    values["launch__warps_per_sm"] = real(occupancy->warps_per_sm);
    values["launch__occupancy_pct"] = 100 * occupancy->share;
    values["launch__waves_per_multiprocessor"] = blocks / (real(occupancy->blocks_per_sm) * real(device.sm_count));
  }
  std::erase_if(values, [](const auto& value) { return !std::isfinite(value.second); });
  return values;
}

}  // namespace warpglass::analysis
