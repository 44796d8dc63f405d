#pragma once

#include <algorithm>
#include <array>

namespace warpglass {

// Student's t, for a two-sided 95% interval.
inline double t_quantile(double freedom) {
  constexpr auto kFew = std::to_array({12.71, 4.30, 3.18, 2.78, 2.57});
  if (freedom < kFew.size() + 1) return kFew[std::max(static_cast<size_t>(freedom), size_t{1}) - 1];
  return 1.96 + 2.4 / freedom + 3.2 / (freedom * freedom);
}

}  // namespace warpglass
