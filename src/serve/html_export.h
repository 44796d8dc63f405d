#pragma once

#include <functional>
#include <string>

#include "serve/route.h"

namespace warpglass::serve {

// The viewer with its pages' answers inside. `tick` is called between answers, and may throw. Throws Error.
std::string html_export(const OpenReports& reports, const Settings& settings, const std::function<void()>& tick);

}  // namespace warpglass::serve
