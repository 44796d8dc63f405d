#pragma once

#include <algorithm>
#include <string_view>

namespace warpglass::record {

// Takes the first of an event's texts, which are separated by NULs, off the front.
inline std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

}  // namespace warpglass::record
