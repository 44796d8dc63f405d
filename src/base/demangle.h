#pragma once

#include <string>
#include <string_view>

namespace warpglass {

// The C++ name of a symbol. Any other name comes back as it is.
std::string demangle(const std::string& name);

// "scale" for "void (anonymous namespace)::scale<float>(float*)".
std::string function_of(std::string_view name);

}  // namespace warpglass
