#pragma once

#include <string>
#include <string_view>

namespace warpglass::record {

// Something that went wrong, for the `notes` table.
struct Note {
  std::string_view code;
  std::string message;
  bool incomplete = true;
};

}  // namespace warpglass::record
