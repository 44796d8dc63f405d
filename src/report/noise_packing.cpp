#include "report/noise_packing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <vector>

#include "report/packing.h"

namespace warpglass::report {
namespace {

// A size class is a number's bit length and its second-highest bit; 0 to 3 stand for themselves.
constexpr unsigned kSizeClasses = 84;
constexpr unsigned kEscape = 255;  // the value follows whole: its length in nibbles less one, then those
constexpr unsigned kOffsets = 3;   // from a tick: -1, 0 or 1

constexpr unsigned extra_bits(unsigned size_class) { return std::max(size_class / 2, 1U) - 1; }
constexpr uint64_t smallest_in(unsigned size_class) {
  return uint64_t{size_class - 2 * extra_bits(size_class)} << extra_bits(size_class);
}
// The same as extra_bits() of its size class, but with no branch: the values are noise.
constexpr unsigned extra_bits_of(uint64_t number) { return static_cast<unsigned>(std::bit_width(number | 2)) - 2; }

uint64_t offset_from_tick(int64_t value) { return wrapping_subtract(value, nearest_tick(value)) + 1; }

// Lowest bit first.
class BitWriter {
 public:
  // It does not check for room, and writes up to eight bytes past the last bit.
  explicit BitWriter(char* out) : begin_(out), at_(out) {}

  // Up to 56 bits at a time.
  void put(uint64_t bits, unsigned count) {
    pending_ |= bits << pending_count_;
    std::memcpy(at_, &pending_, sizeof pending_);
    pending_count_ += count;
    at_ += pending_count_ / 8;
    pending_ >>= pending_count_ & ~7U;
    pending_count_ %= 8;
  }
  std::string_view finish() {
    put(0, 7);
    return {begin_, at_};
  }

 private:
  char* begin_;
  char* at_;
  uint64_t pending_ = 0;
  unsigned pending_count_ = 0;
};

class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bit_count_(8 * bytes.size()), bytes_(bytes) {
    bytes_.append(sizeof(uint64_t), '\0');
  }

  uint64_t take(unsigned count) {
    if (position_ + count > bit_count_) throw Malformed("it ends early");
    uint64_t word = 0;
    std::memcpy(&word, &bytes_[position_ / 8], sizeof word);
    word >>= position_ % 8;
    position_ += count;
    return word & ((uint64_t{1} << count) - 1);
  }

 private:
  size_t bit_count_;
  std::string bytes_;
  size_t position_ = 0;
};

struct Meaning {
  uint64_t smallest;
  uint32_t extra_bits;
  int32_t offset;
};

constexpr std::array<Meaning, 256> meanings_of_tokens(bool in_ticks) {
  std::array<Meaning, 256> meanings{};
  for (unsigned token = 0; token < kSizeClasses * (in_ticks ? kOffsets : 1); ++token) {
    const unsigned size_class = in_ticks ? token / kOffsets : token;
    meanings[token] = {smallest_in(size_class), extra_bits(size_class),
                       in_ticks ? static_cast<int32_t>(token % kOffsets) - 1 : 0};
  }
  return meanings;
}

}  // namespace

bool are_ticks(std::span<const int64_t> values) {
  size_t misses = 0;
  for (size_t i = 0; i < values.size() && 6 * misses < values.size(); ++i)
    misses += static_cast<size_t>(offset_from_tick(values[i]) >= kOffsets);
  return 6 * misses < values.size();
}

void pack_noise(std::span<const int64_t> values, bool in_ticks, std::string& out) {
  constexpr size_t kMostBytes = 9;  // for one value
  std::string tokens(values.size(), '\0');
  char* token = tokens.data();
  const auto room = std::make_unique_for_overwrite<char[]>(kMostBytes * (values.size() + 1));
  BitWriter bits(room.get());
  for (const int64_t value : values) {
    const uint64_t number = zigzag(in_ticks ? nearest_tick(value) >> kTickBits : value);
    const uint64_t offset = in_ticks ? offset_from_tick(value) : 0;
    const unsigned extra = extra_bits_of(number);
    const unsigned size_class = 2 * extra + static_cast<unsigned>(number >> extra);
    if (size_class < kSizeClasses && offset < kOffsets) {
      *token++ = static_cast<char>(in_ticks ? size_class * uint64_t{kOffsets} + offset : size_class);
      bits.put(number & ((uint64_t{1} << extra) - 1), extra);
    } else {
      *token++ = static_cast<char>(kEscape);
      const auto nibbles = static_cast<unsigned>(std::bit_width(zigzag(value) | 1) + 3) / 4;
      bits.put(nibbles - 1, 4);
      for (unsigned i = 0; i < nibbles; ++i) bits.put(zigzag(value) >> (4 * i) & 15, 4);
    }
  }
  pack_bytes(tokens, out);
  const std::string_view rest = bits.finish();
  put_varint(out, rest.size());
  out += rest;
}

void unpack_noise(ByteReader& in, bool in_ticks, std::span<int64_t> values) {
  static constexpr std::array kMeanings = {meanings_of_tokens(false), meanings_of_tokens(true)};
  const std::array<Meaning, 256>& meanings = kMeanings[in_ticks ? 1 : 0];
  const int shift = in_ticks ? kTickBits : 0;
  std::vector<char> tokens(values.size());
  unpack_bytes(in, tokens);
  BitReader bits(in.take(in.varint()));
  for (size_t i = 0; i < values.size(); ++i) {
    const auto token = static_cast<uint8_t>(tokens[i]);
    if (token == kEscape) {
      uint64_t number = 0;
      for (uint64_t last = bits.take(4), nibble = 0; nibble <= last; ++nibble) number |= bits.take(4) << (4 * nibble);
      values[i] = unzigzag(number);
      continue;
    }
    const Meaning& meaning = meanings[token];
    values[i] = (unzigzag(meaning.smallest + bits.take(meaning.extra_bits)) << shift) + meaning.offset;
  }
}

}  // namespace warpglass::report
