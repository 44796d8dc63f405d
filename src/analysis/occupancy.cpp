#include "analysis/occupancy.h"

#include <algorithm>
#include <array>
#include <limits>

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();
constexpr int64_t kRegisterUnit = 256;  // a warp's registers are allocated in multiples of this
constexpr int64_t kSchedulers = 4;      // each has its own quarter of the SM's registers

int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

// Small enough that no product below overflows.
bool all_between(int64_t least, int64_t greatest, std::initializer_list<int64_t> values) {
  return std::ranges::all_of(values, [&](int64_t value) { return value >= least && value <= greatest; });
}

bool is_usable(const Devices::Row& device, const Kernels::Row& kernel) {
  constexpr int64_t kFew = 1 << 12;
  constexpr int64_t kMany = 1 << 30;
  constexpr int64_t kVolta = 7;
  return device.compute_major >= kVolta && device.max_threads_per_sm >= device.warp_size &&
         all_between(1, kFew, {device.warp_size, kernel.block_x, kernel.block_y, kernel.block_z}) &&
         all_between(0, kFew, {kernel.registers}) && all_between(0, kMany, {kernel.shared_bytes}) &&
         all_between(1, kMany,
                     {device.max_threads_per_sm, device.max_blocks_per_sm, device.max_threads_per_block,
                      device.registers_per_sm, device.registers_per_block, device.shared_bytes_per_sm});
}

int64_t blocks_by_registers(const Devices::Row& device, int64_t registers, int64_t warps) {
  const int64_t for_a_warp = round_up(registers * device.warp_size, kRegisterUnit);
  if (for_a_warp == 0) return kUnlimited;
  if (for_a_warp * round_up(warps, kSchedulers) > device.registers_per_block) return 0;
  return device.registers_per_sm / kSchedulers / for_a_warp * kSchedulers / warps;
}

int64_t shared_bytes_for_a_block(const Devices::Row& device, int64_t shared_bytes) {
  constexpr int64_t kAmpere = 8;
  const int64_t reserved = std::clamp<int64_t>(device.reserved_shared_bytes_per_block, 0, device.shared_bytes_per_sm);
  return round_up(shared_bytes + reserved, device.compute_major >= kAmpere ? 128 : 256);
}

}  // namespace

std::optional<Occupancy> theoretical_occupancy(const Devices::Row& device, const Kernels::Row& kernel) {
  if (!is_usable(device, kernel)) return std::nullopt;
  const int64_t threads = kernel.block_x * kernel.block_y * kernel.block_z;
  const int64_t warps = round_up(threads, device.warp_size) / device.warp_size;
  const int64_t most_warps = device.max_threads_per_sm / device.warp_size;
  const int64_t shared = shared_bytes_for_a_block(device, kernel.shared_bytes);
  const auto blocks_in = [&](int64_t bytes) { return shared == 0 ? kUnlimited : bytes / shared; };

  using Limit = std::pair<std::string_view, int64_t>;
  const std::array limits = {Limit{"warps", threads > device.max_threads_per_block ? 0 : most_warps / warps},
                             Limit{"registers", blocks_by_registers(device, kernel.registers, warps)},
                             Limit{"shared_memory", blocks_in(device.shared_bytes_per_sm)},
                             Limit{"blocks", device.max_blocks_per_sm}};
  Occupancy result{std::ranges::min(limits, {}, &Limit::second).second};
  for (const auto& [name, blocks] : limits) {
    if (blocks == result.blocks_per_sm) (result.limiter += result.limiter.empty() ? "" : "+") += name;
  }
  // The driver usually sets aside just enough for the other limits, so the carve-out is blamed only if it is tighter.
  // One that could not hold a block was not the one in force.
  if (kernel.shared_config_bytes >= shared && blocks_in(kernel.shared_config_bytes) < result.blocks_per_sm) {
    result.blocks_per_sm = blocks_in(kernel.shared_config_bytes);
    result.limiter = "carveout";
  }
  const auto limited = [](int64_t blocks) { return blocks == kUnlimited ? std::nullopt : std::optional(blocks); };
  result.blocks_by_warps = limits[0].second;
  result.blocks_by_registers = limited(limits[1].second);
  result.blocks_by_shared_memory =
      limited(kernel.shared_config_bytes >= shared ? blocks_in(kernel.shared_config_bytes) : limits[2].second);
  result.warps_per_sm = result.blocks_per_sm * warps;
  result.share = static_cast<double>(result.warps_per_sm) / static_cast<double>(most_warps);
  return result;
}

}  // namespace warpglass::analysis
