#pragma once

#include <optional>
#include <string_view>

#include "report/tables.h"

namespace warpglass::analysis {

// Operations a second on dense matrices, at the peak clock, on tensor cores where they take that precision (as in
// `gpu_operators`). Nothing if the architecture is not known.
std::optional<double> peak_matrix_flops(const report::Devices::Row& device, std::string_view precision);

}  // namespace warpglass::analysis
