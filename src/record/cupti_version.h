// What cuptiGetVersion's number means: up to CUDA 12.9 it is a small serial number, and from 13.0 as in 130001.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <string>

namespace warpglass::record {

struct CudaRelease {
  int major = 0;
  int minor = 0;
  auto operator<=>(const CudaRelease&) const = default;
};

// 11.8, 12.0 and 12.1 can all say 18, which is taken for 12.0. All before it are given as 11.0.
constexpr CudaRelease release_of_cupti(int version) {
  constexpr int kFirstOf12 = 18;
  if (version >= 10000) return {version / 10000, version / 100 % 100};
  if (version < kFirstOf12) return {11, 0};
  return {12, std::min(version - kFirstOf12, 9)};
}

// As in "13.0.1" or "12.6", and "API 19" outside the serial numbers of 12.4 to 12.9.
inline std::string cupti_version_text(int version) {
  const auto [major, minor] = release_of_cupti(version);
  if (major >= 13) return fmt::format("{}.{}.{}", major, minor, version % 100);
  return version >= 22 && version <= 28 ? fmt::format("{}.{}", major, minor) : fmt::format("API {}", version);
}

}  // namespace warpglass::record
