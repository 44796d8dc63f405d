#include "analysis/occupancy.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

namespace warpglass::analysis {
namespace {

using namespace report;

Devices::Row chip(int64_t major, int64_t minor, int64_t threads, int64_t blocks, int64_t shared_kib) {
  const int64_t reserved = major >= 8 ? 1024 : 0;
  return {.compute_major = major,
          .compute_minor = minor,
          .warp_size = 32,
          .max_threads_per_sm = threads,
          .max_blocks_per_sm = blocks,
          .max_threads_per_block = 1024,
          .registers_per_sm = 65536,
          .registers_per_block = 65536,
          .shared_bytes_per_sm = shared_kib << 10,
          .shared_bytes_per_block = (shared_kib << 10) - reserved,
          .reserved_shared_bytes_per_block = reserved};
}

Devices::Row h100() { return chip(9, 0, 2048, 32, 228); }

Kernels::Row launch(int64_t threads, int64_t registers, int64_t shared, int64_t carveout = kNull) {
  return {.block_x = threads,
          .block_y = 1,
          .block_z = 1,
          .registers = registers,
          .shared_bytes = shared,
          .shared_config_bytes = carveout};
}

std::pair<double, std::string> on_h100(const Kernels::Row& kernel) {
  const Occupancy occupancy = theoretical_occupancy(h100(), kernel).value_or(Occupancy());
  return {occupancy.share, occupancy.limiter};
}

TEST(Occupancy, NamesItsLimiter) {
  using Answer = std::pair<double, std::string>;
  EXPECT_EQ(on_h100(launch(256, 16, 0)), Answer(1, "warps"));
  EXPECT_EQ(on_h100(launch(256, 32, 0)), Answer(1, "warps+registers"));
  EXPECT_EQ(on_h100(launch(256, 128, 0)), Answer(0.25, "registers"));
  EXPECT_EQ(on_h100(launch(32, 16, 0)), Answer(0.5, "blocks"));
  EXPECT_EQ(on_h100(launch(256, 16, 57 << 10)), Answer(0.375, "shared_memory"));  // four, but for the reserve
  EXPECT_EQ(on_h100(launch(256, 16, 0, 8 << 10)), Answer(1, "warps"));
  EXPECT_EQ(on_h100(launch(256, 16, 15 << 10, 32 << 10)), Answer(0.25, "carveout"));
  EXPECT_EQ(on_h100(launch(256, 16, 15 << 10, 0)), Answer(1, "warps"));
}

TEST(Occupancy, IsUnknownWithoutItsFigures) {
  EXPECT_FALSE(theoretical_occupancy({}, launch(256, 16, 0)));
  EXPECT_FALSE(theoretical_occupancy(h100(), launch(256, kNull, 0)));
  EXPECT_FALSE(theoretical_occupancy(h100(), launch(0, 16, 0)));
}

#if __has_include(<cuda_occupancy.h>)

// -1 if the toolkit does not know the chip.
int toolkit_blocks(const Devices::Row& device, const Kernels::Row& kernel, int carveout_percent) {
  cudaOccDeviceProp properties;
  properties.computeMajor = static_cast<int>(device.compute_major);
  properties.computeMinor = static_cast<int>(device.compute_minor);
  properties.maxThreadsPerBlock = static_cast<int>(device.max_threads_per_block);
  properties.maxThreadsPerMultiprocessor = static_cast<int>(device.max_threads_per_sm);
  properties.regsPerBlock = static_cast<int>(device.registers_per_block);
  properties.regsPerMultiprocessor = static_cast<int>(device.registers_per_sm);
  properties.warpSize = static_cast<int>(device.warp_size);
  properties.sharedMemPerBlock = 48 << 10;
  properties.sharedMemPerMultiprocessor = device.shared_bytes_per_sm;
  properties.numSms = 1;
  properties.sharedMemPerBlockOptin = device.shared_bytes_per_block;
  properties.reservedSharedMemPerBlock = device.reserved_shared_bytes_per_block;
  cudaOccFuncAttributes attributes;
  attributes.maxThreadsPerBlock = properties.maxThreadsPerBlock;
  attributes.numRegs = static_cast<int>(kernel.registers);
  attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  attributes.maxDynamicSharedSizeBytes = device.shared_bytes_per_block;
  cudaOccDeviceState state;
  state.carveoutConfig = carveout_percent;
  cudaOccResult result;
  const cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &properties, &attributes, &state, static_cast<int>(kernel.block_x), kernel.shared_bytes);
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1;
}

TEST(Occupancy, AgreesWithTheToolkit) {
  const std::array chips = {chip(7, 0, 2048, 32, 96),   chip(7, 5, 1024, 16, 64),  chip(8, 0, 2048, 32, 164),
                            chip(8, 6, 1536, 16, 100),  chip(8, 9, 1536, 24, 100), h100(),
                            chip(10, 0, 2048, 32, 228), chip(12, 0, 1536, 24, 100)};
  std::mt19937_64 random(1);
  const auto up_to = [&](int64_t most) { return static_cast<int64_t>(random() % (most + 1)) >> random() % 4; };
  int compared = 0;
  for (int i = 0; i < 100'000; ++i) {
    const Devices::Row& device = chips[i % chips.size()];
    Kernels::Row kernel =
        launch(1 + up_to(1023), up_to(255), random() % 3 == 0 ? 0 : up_to(device.shared_bytes_per_block));
    int percent = -1;
    if (random() % 2 == 0 && kernel.shared_bytes <= 31 << 10) {  // every chip has a carve-out of 32 KiB
      kernel.shared_config_bytes = 32 << 10;
      percent = static_cast<int>(100 * kernel.shared_config_bytes / device.shared_bytes_per_sm);
    }
    const int expected = toolkit_blocks(device, kernel, percent);
    if (expected < 0) continue;
    ++compared;
    ASSERT_EQ(theoretical_occupancy(device, kernel).value_or(Occupancy{-1}).blocks_per_sm, expected) << "case " << i;
  }
  EXPECT_GT(compared, 50'000);
}

#else

TEST(Occupancy, AgreesWithTheToolkit) { GTEST_SKIP() << "needs the CUDA toolkit's cuda_occupancy.h"; }

#endif

}  // namespace
}  // namespace warpglass::analysis
