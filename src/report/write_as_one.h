#pragma once

#include <functional>

#include "report/report.h"

namespace warpglass::report {

// The frames of a single file that holds the whole run, with its times aligned and its messages matched.
void write_as_one(const Report& report, const std::function<void(const Frame&)>& write);

}  // namespace warpglass::report
