// The values of figures and metrics as people read them.
#pragma once

#include <string>
#include <string_view>

#include "analysis/kernel/readings.h"

namespace warpglass::cli {

// Scaled, as in "1.23 TB/s". What merely counts things gets no unit: its label says what they are.
std::string quantity_text(double number, std::string_view unit);

// With "~" if it is an estimate; or else why there is no number.
std::string reading_text(const analysis::Reading& reading, std::string_view unit);

// Such as "±3%", or "±3 pt" for a share. Empty below 1.
std::string error_text(const analysis::Reading& reading, std::string_view unit);

// Such as "+12%", "×3.1", or "-4.0 pt" for a share. Empty if either has no number.
std::string change_text(const analysis::Reading& reading, const analysis::Reading& baseline, std::string_view unit);

}  // namespace warpglass::cli
