#pragma once

#include <cstdint>
#include <string_view>

namespace warpglass::importer {

// The number in `text` times 10^`shift`, rounded to a whole one; kNull if it is no number or does not fit. It is exact:
// a double cannot hold the nanoseconds since 1970.
int64_t parse_decimal(std::string_view text, int shift = 0);

// The first run of digits in `text`, as in "stream 7"; kNull if there is none.
int64_t number_in(std::string_view text);

// The number as a double's bits, as a real column stores them; kNull unless it is a finite number.
int64_t parse_real(std::string_view text);

}  // namespace warpglass::importer
