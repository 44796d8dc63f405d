#pragma once

#include <string_view>

namespace warpglass {

std::string_view version();

}  // namespace warpglass
