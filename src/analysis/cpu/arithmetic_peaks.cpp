#include "analysis/cpu/arithmetic_peaks.h"

#include <array>

namespace warpglass::analysis {
namespace {

// Multiply-adds that an SM's tensor cores start each cycle, worked out from NVIDIA's data sheets; 0 for none.
struct TensorCores {
  int major, minor;
  int fp16, bf16, tf32, fp8, int8, fp64;
};
constexpr auto kTensorCores = std::to_array<TensorCores>({{7, 0, 512, 0, 0, 0, 0, 0},
                                                          {7, 5, 512, 0, 0, 0, 1024, 0},
                                                          {8, 0, 1024, 1024, 512, 0, 2048, 64},
                                                          {8, 6, 512, 512, 256, 0, 1024, 0},
                                                          {8, 9, 512, 512, 256, 1024, 1024, 0},
                                                          {9, 0, 2048, 2048, 1024, 4096, 4096, 128},
                                                          {10, 0, 4096, 4096, 2048, 8192, 8192, 0},
                                                          {12, 0, 512, 512, 256, 1024, 1024, 0}});

int multiply_adds(const TensorCores& cores, std::string_view precision) {
  if (precision == "fp16") return cores.fp16;
  if (precision == "bf16") return cores.bf16;
  if (precision == "tf32") return cores.tf32;
  if (precision == "fp8") return cores.fp8;
  if (precision == "int8") return cores.int8;
  return precision == "fp64" ? cores.fp64 : 0;
}

std::optional<double> if_known(int64_t value) {
  return value > 0 ? std::optional(static_cast<double>(value)) : std::nullopt;
}

}  // namespace

std::optional<double> peak_matrix_flops(const report::Devices::Row& device, std::string_view precision) {
  for (const TensorCores& cores : kTensorCores) {
    const int each_cycle = multiply_adds(cores, precision);
    if (cores.major != device.compute_major || cores.minor != device.compute_minor || each_cycle == 0) continue;
    if (device.sm_count <= 0 || device.sm_clock_khz <= 0) return std::nullopt;
    return 2e3 * each_cycle * static_cast<double>(device.sm_count) * static_cast<double>(device.sm_clock_khz);
  }
  if (precision == "fp32") return if_known(device.peak_fp32_flops);
  return precision == "fp64" ? if_known(device.peak_fp64_flops) : std::nullopt;
}

}  // namespace warpglass::analysis
