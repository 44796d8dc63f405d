// The flags of `record` that take call stacks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "record/options.h"

namespace warpglass::cli {

class CpuFlags {
 public:
  void declare(Arguments& arguments);
  // Throws Error for wrong values, and for flags that do not go together.
  record::CpuOptions read(const record::Sources& sources) const;

 private:
  record::CpuOptions options_;
  std::optional<int64_t> rate_;
  std::vector<std::string> wait_threshold_;
};

}  // namespace warpglass::cli
