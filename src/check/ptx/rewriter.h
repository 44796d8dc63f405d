// Adds the checks to a module of PTX.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "check/kinds.h"

namespace warpglass::check::ptx {

// What each kernel takes without the checks, where that is known.
using Registers = std::map<std::string, uint32_t, std::less<>>;

// Checks the kernels whose symbols are `wanted`, and all functions. Empty if there is nothing to check.
// Throws Error for PTX that it does not understand.
std::string rewrite(std::string_view source, ToolSet tools, const std::function<bool(std::string_view)>& wanted,
                    const Registers& registers = {});

}  // namespace warpglass::check::ptx
