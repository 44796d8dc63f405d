// Adds the checks to a module of PTX.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "check/kinds.h"

namespace warpglass::check::ptx {

struct Rewritten {
  std::string text;                  // empty if it has nothing to check
  std::vector<std::string> kernels;  // all, by their symbols
};

// Checks the kernels whose symbols are `wanted`, and all functions. Throws Error for PTX that it does not understand.
Rewritten rewrite(std::string_view source, ToolSet tools, const std::function<bool(std::string_view)>& wanted);

}  // namespace warpglass::check::ptx
