#pragma once

#include <string>
#include <string_view>

#include "cli/shell/outline.h"

namespace warpglass::cli {

// For "bash", "zsh" or "fish". Throws Error for another shell.
std::string completion_script(std::string_view shell, const Outline& outline);

}  // namespace warpglass::cli
