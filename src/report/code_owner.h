#pragma once

#include <string_view>

namespace warpglass::report {

// Whether a source file or binary belongs to the system, a toolkit or an installed package, and not to the user.
bool is_library_path(std::string_view path);

}  // namespace warpglass::report
