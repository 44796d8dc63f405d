#pragma once

#include <string>

namespace warpglass::serve {

// The viewer as one HTML page: the built-in one, or the file that $WARPGLASS_VIEWER names. Throws Error without one.
std::string page_text();

}  // namespace warpglass::serve
