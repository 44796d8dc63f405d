#pragma once

#include <cstdint>

#include "analysis/result_table.h"

namespace warpglass::analysis {

// A sum of 64-bit values, which no report can overflow.
using Total = __int128;

// An integer if it fits one.
inline Cell total_cell(Total total) {
  const auto narrow = static_cast<int64_t>(total);
  return narrow == total ? Cell(narrow) : Cell(static_cast<double>(total));
}

// NULL unless `whole` is positive.
inline Cell ratio_cell(Total part, Total whole, double scale = 1) {
  return whole > 0 ? Cell(scale * static_cast<double>(part) / static_cast<double>(whole)) : Cell();
}

inline Cell flag_cell(bool flag) { return int64_t{flag ? 1 : 0}; }

}  // namespace warpglass::analysis
