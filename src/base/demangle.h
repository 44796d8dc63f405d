#pragma once

#include <string>

namespace warpglass {

// The C++ name of a symbol. Any other name comes back as it is.
std::string demangle(const std::string& name);

}  // namespace warpglass
