#pragma once

#include <string>

#include "cli/shell/outline.h"

namespace warpglass::cli {

// warpglass(1), in the language of man(7).
std::string manual_page(const Outline& outline);

}  // namespace warpglass::cli
