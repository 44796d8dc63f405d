#pragma once

#include <cstdint>
#include <span>

#include "report/frame.h"

namespace warpglass::report {

// A frame of those rows, with only the shapes and text that they use.
Frame keep_rows(const Frame& frame, std::span<const uint32_t> rows);

}  // namespace warpglass::report
