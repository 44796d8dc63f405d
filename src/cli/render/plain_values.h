// Values as machine-readable formats spell them.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass::cli {

// True if `text` is printable ASCII without any of `kSpecial`, and so can be copied as it is.
template <char... kSpecial>
bool is_plain(std::string_view text) {
  uint8_t unusual = 0;  // nearly all text is plain, so a branch for each character would only cost time
  for (const char c : text) {
    unusual |=
        (static_cast<uint8_t>(static_cast<uint8_t>(c - ' ') > '~' - ' ') | ... | static_cast<uint8_t>(c == kSpecial));
  }
  return unusual == 0;
}

// Appends the shortest digits that read back as the same integer or real.
template <class Number>
void append_number(std::string& out, Number value) {
  std::array<char, 32> digits;
  std::to_chars_result result{};
  if constexpr (std::is_floating_point_v<Number>) {
    // The shortest spelling of 100000 is "1e+05", which is no way to show a mean time.
    const bool plain = value > -1e15 && value < 1e15 && (value >= 1e-4 || value <= -1e-4);
    result = plain ? std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed)
                   : std::to_chars(digits.begin(), digits.end(), value);
  } else {
    result = std::to_chars(digits.begin(), digits.end(), value);
  }
  out.append(digits.begin(), result.ptr);
}

}  // namespace warpglass::cli
