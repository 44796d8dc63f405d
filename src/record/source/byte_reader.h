#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/error.h"

namespace warpglass::record {

// Takes little-endian values off the front of some bytes. Throws Error at their end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool empty() const { return rest_.empty(); }

  std::string_view bytes(uint64_t size) {
    if (size > rest_.size()) throw Error("a section is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class Value>
  Value fixed() {
    Value value{};
    std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return value;
  }

  // Up to a NUL.
  std::string_view text() {
    const std::string_view taken = bytes(rest_.find('\0'));
    bytes(1);
    return taken;
  }

  // LEB128. A negative number comes as its two's complement.
  uint64_t varint(bool has_sign = false) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<uint8_t>();
      value |= static_cast<uint64_t>(byte & 0x7fU) << shift;
      if ((byte & 0x80U) != 0) continue;
      const bool negative = has_sign && (byte & 0x40U) != 0 && shift + 7 < 64;
      return negative ? value | ~uint64_t{0} << (shift + 7) : value;
    }
    throw Error("a number is too long");
  }

 private:
  std::string_view rest_;
};

}  // namespace warpglass::record
