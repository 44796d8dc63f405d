// Users' text in machine-readable formats.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass {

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

// As valid_utf8(), but plain text is not copied. Any other is left in `room`.
std::string_view as_utf8(std::string_view text, std::string& room);

// With its quotes, and as valid UTF-8.
void append_json_string(std::string& out, std::string_view text);

}  // namespace warpglass
