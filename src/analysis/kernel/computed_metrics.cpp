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
  const double block_threads = real(shape.block_x) * real(shape.block_y) * real(shape.block_z);
  std::map<std::string, double> values = {
      {"launch__grid_size", blocks},
      {"launch__grid_dim_x", real(shape.grid_x)},
      {"launch__grid_dim_y", real(shape.grid_y)},
      {"launch__grid_dim_z", real(shape.grid_z)},
      {"launch__block_size", block_threads},
      {"launch__block_dim_x", real(shape.block_x)},
      {"launch__block_dim_y", real(shape.block_y)},
      {"launch__block_dim_z", real(shape.block_z)},
      {"launch__thread_count", blocks * block_threads},
      {"launch__registers_per_thread", real(shape.registers)},
      {"launch__shared_mem_per_block_static", real(shape.shared_bytes) - real(shape.dynamic_shared_bytes)},
      {"launch__shared_mem_per_block_dynamic", real(shape.dynamic_shared_bytes)},
      {"launch__shared_mem_per_block_driver", real(device.reserved_shared_bytes_per_block)},
      {"launch__shared_mem_config_size", real(shape.shared_config_bytes)},
      {"launch__local_mem_per_thread", real(shape.local_bytes)},
      {"launch__sm_count", real(device.sm_count)},
      {"device__attribute_multiprocessor_count", real(device.sm_count)},
      {"device__attribute_compute_capability_major", real(device.compute_major)},
      {"device__attribute_compute_capability_minor", real(device.compute_minor)},
      {"device__memory_bytes", real(device.memory_bytes)},
      {"device__peak_memory_bytes_per_s", real(device.peak_memory_bytes_per_s)}};
  if (group.time_ns && !group.time_is_estimated) values["launch__duration"] = *group.time_ns / real(group.launches);
  if (run.memory_used.contains(shape.device)) values["device__memory_used_bytes"] = run.memory_used.at(shape.device);
  if (const std::optional<Occupancy> occupancy = theoretical_occupancy(device, shape)) {
    values["launch__blocks_per_sm"] = real(occupancy->blocks_per_sm);
    values["launch__warps_per_sm"] = real(occupancy->warps_per_sm);
    values["launch__occupancy_pct"] = 100 * occupancy->share;
    values["launch__occupancy_limit_blocks"] = real(device.max_blocks_per_sm);
    values["launch__occupancy_limit_warps"] = real(occupancy->blocks_by_warps.value_or(report::kNull));
    values["launch__occupancy_limit_registers"] = real(occupancy->blocks_by_registers.value_or(report::kNull));
    values["launch__occupancy_limit_shared_mem"] = real(occupancy->blocks_by_shared_memory.value_or(report::kNull));
    values["sm__maximum_warps_avg_per_active_cycle"] = real(occupancy->warps_per_sm);
    values["sm__maximum_warps_per_active_cycle_pct"] = 100 * occupancy->share;
    values["launch__waves_per_multiprocessor"] = blocks / (real(occupancy->blocks_per_sm) * real(device.sm_count));
  }
  std::erase_if(values, [](const auto& value) { return !std::isfinite(value.second); });
  return values;
}

}  // namespace warpglass::analysis
