// The bytes of a .wgr file, as docs/format.md specifies them: what the encoder and the decoder share.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace warpglass::report {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kFileMagic{"\x89WGR\r\n\x1a\n", 8};
constexpr uint32_t kFormatVersion = 2;
constexpr size_t kFileHeaderSize = 16;  // the magic, the version, and the version's complement

constexpr uint32_t kFrameMagic = 0x46524757;  // "WGRF"
constexpr uint16_t kEndTable = 0;             // an empty frame of this table ends a finished file

struct FramePrefix {
  uint32_t magic;
  uint32_t head_checksum;  // of the rest of this prefix and the directory
  uint32_t body_checksum;
  uint32_t body_size;
  uint16_t directory_size;
  uint16_t table;
};
static_assert(sizeof(FramePrefix) == 20);
constexpr size_t kHeadChecksumEnd = 8;

constexpr size_t kMaxFrameRows = 65536;
constexpr size_t kMaxFrameBytes = size_t{16} << 20;  // stored, and decoded
constexpr size_t kMaxTextBytes = size_t{64} << 10;
constexpr int64_t kMaxTime = int64_t{1} << 61;  // holds Unix times, with room to shift and subtract without overflow
constexpr int64_t kMaxDevice = 1 << 20;

// What is subtracted from each value of a column before it is stored.
enum class Predictor : uint8_t {
  kMinimum,      // the column's minimum
  kPrevious,     // the value in the row before
  kPreviousEnd,  // for start_ns: end_ns of the row before
  kStart,        // for end_ns: start_ns of the same row
};

// What is then subtracted from each residual.
enum class Refinement : uint8_t {
  kNone,
  kByShape,   // a value stored for its shape: a kernel takes about as long each time
  kPeriodic,  // periodic_guess(): a loop takes about as long at each point of each round
};

// How the residuals are then stored.
enum class Packing : uint8_t { kPlanes, kNoise, kNoiseInTicks };

// The median of the residuals one, two and three periods before `index`; near the start, the latest of them or 0.
[[gnu::always_inline]] inline int64_t periodic_guess(const int64_t* residuals, size_t index, size_t period) {
  if (index < 3 * period) return index < period ? 0 : residuals[index - period];
  const int64_t a = residuals[index - period];
  const int64_t b = residuals[index - 2 * period];
  const int64_t c = residuals[index - 3 * period];
  // The usual form of a median compiles to branches, which noise makes unpredictable.
  return a ^ b ^ c ^ std::min(std::min(a, b), c) ^ std::max(std::max(a, b), c);
}

// A frame that breaks the format's rules.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Differences wrap, so that any 64-bit value survives.
constexpr int64_t wrapping_add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}
constexpr int64_t wrapping_subtract(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

constexpr uint64_t zigzag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}
constexpr int64_t unzigzag(uint64_t value) { return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1))); }

inline void put_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

// Takes values off the front of stored bytes, and throws Malformed at their end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) throw Malformed("it ends early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(take(1)[0]);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw Malformed("a number is too long");
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace warpglass::report
