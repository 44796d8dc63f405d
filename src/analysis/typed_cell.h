#pragma once

#include "analysis/result_table.h"
#include "report/frame.h"

namespace warpglass::analysis {

// The integer or real that the text spells, or else the text.
Cell scalar_cell(std::string_view text);

// The value in a decoded column as SQL shows it.
Cell typed_cell(const report::Frame& frame, size_t column, size_t row);

}  // namespace warpglass::analysis
