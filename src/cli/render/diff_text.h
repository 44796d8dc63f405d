#pragma once

#include "analysis/compare/diff.h"
#include "cli/render/output.h"

namespace warpglass::cli {

struct DiffLayout {
  size_t top = 0;
  bool all = false;  // also what has not changed
  bool is_of_a_range = false;
};

void write_diff(const analysis::compare::Diff& diff, const DiffLayout& layout, Output& output);

}  // namespace warpglass::cli
