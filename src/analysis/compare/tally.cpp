#include "analysis/compare/tally.h"

#include <algorithm>
#include <cmath>

#include "base/units.h"

namespace warpglass::analysis::compare {
namespace {

// How far two runs of one program are assumed to differ. docs/compare.md lists these.
constexpr double kGpuShare = 0.025;
constexpr double kNsAnOperation = 150;
constexpr double kHostShare = 0.3;
constexpr double kHostStallNs = 5 * kMillisecond;
constexpr double kErraticStallNs = 2 * kSecond;

// Events of one shape may differ by design, and that must not hide a large change.
constexpr double kMostSpread = 0.06;

constexpr double kGpuFloorNs = 2 * kMicrosecond;
constexpr double kHostFloorNs = 200 * kMicrosecond;

}  // namespace

void Tally::add(const Tally& other) {
  count += other.count;
  total_ns += other.total_ns;
  longest_ns = std::max(longest_ns, other.longest_ns);
  bytes += other.bytes;
  variance += other.variance;
  gpu_ns += other.gpu_ns;
  operations += other.operations;
  erratic_ns += other.erratic_ns;
}

Sample Tally::total() const {
  const double off_gpu = std::max(0.0, total_ns - gpu_ns);
  const double stalls = std::min(off_gpu, kHostStallNs + std::min(erratic_ns, kErraticStallNs));
  return {.value = total_ns,
          .spread = std::min(std::sqrt(variance), kMostSpread * total_ns),
          .allowance = kGpuShare * gpu_ns + kNsAnOperation * operations + kHostShare * off_gpu + stalls,
          .floor = kGpuFloorNs + std::min(off_gpu, kHostFloorNs)};
}

}  // namespace warpglass::analysis::compare
