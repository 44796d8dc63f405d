// The flags of `record` that go with `--trace openmp` and `--trace functions`.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "record/options.h"

namespace warpglass::cli {

class RegionFlags {
 public:
  void declare(Arguments& arguments);
  // Throws Error for wrong values, and for flags that do not go together.
  record::RegionOptions read(const record::Sources& sources) const;

 private:
  bool llvm_openmp_ = false;
  std::vector<std::string> functions_, excluded_functions_, mute_below_;
};

}  // namespace warpglass::cli
