// Compression of timing residuals, whose low bits are noise. Each becomes a token for its size, which zstd codes close
// to its entropy, and its remaining bits, which nothing would compress. Byte planes take about a bit more for each.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "report/format.h"

namespace warpglass::report {

// A GPU's timer ticks every 32 ns, and converting its times moves some by 1 ns.
constexpr int kTickBits = 5;
constexpr int64_t nearest_tick(int64_t time) {
  return wrapping_add(time, 1 << (kTickBits - 1)) >> kTickBits << kTickBits;
}

// Whether most values are within 1 of a tick. Packing them `in_ticks` then saves four bits of each.
bool are_ticks(std::span<const int64_t> values);

// Added to a column's Packing if its residuals are stored in microseconds, which is all that older traces have.
constexpr uint64_t kInMicroseconds = 4;

void pack_noise(std::span<const int64_t> values, bool in_ticks, std::string& out);
void unpack_noise(ByteReader& in, bool in_ticks, std::span<int64_t> values);

}  // namespace warpglass::report
