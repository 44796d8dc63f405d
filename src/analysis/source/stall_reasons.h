#pragma once

#include <string_view>

namespace warpglass::analysis::source {

struct StallReason {
  std::string_view name;     // as in `instruction_stalls.stall`
  std::string_view label;    // a few plain words
  std::string_view meaning;  // and what usually helps
};

// A name that is not known here is its own label.
StallReason explain_stall(std::string_view name);

}  // namespace warpglass::analysis::source
