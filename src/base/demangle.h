#pragma once

#include <string>
#include <string_view>

namespace warpglass {

// The C++ name of a symbol. Any other name comes back as it is.
std::string demangle(const std::string& name);

// "scale<float>" for "scale<float>(float*) const". Brackets after a space, as in "copy (pinned)", stay.
std::string_view without_parameters(std::string_view name);

// "scale" for "void (anonymous namespace)::scale<float>(float*)".
std::string function_of(std::string_view name);

}  // namespace warpglass
