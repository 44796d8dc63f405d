// Values as machine-readable formats spell them.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/plain_text.h"

namespace warpglass::cli {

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
