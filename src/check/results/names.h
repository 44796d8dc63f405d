// What the tools, the kinds of fault and the levels of checking are called.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "check/results/results.h"

namespace warpglass::check {

struct KindName {
  Kind kind;
  ToolSet tool;
  std::string_view name;      // in JSON, SQL and suppression files
  std::string_view title;     // for people
  std::string_view sentence;  // what it means
};

// In the order of Kind.
std::span<const KindName> all_kinds();
const KindName& about(Kind kind);

std::vector<std::string> tool_names(ToolSet tools);
std::string_view level_name(Level level);

}  // namespace warpglass::check
