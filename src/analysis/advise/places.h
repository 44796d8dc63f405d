// The source lines of findings.
#pragma once

#include <optional>
#include <string>

#include "analysis/advise/kernel_rules.h"
#include "analysis/cpu/stack_tree.h"
#include "analysis/source/profile.h"

namespace warpglass::analysis::advise {

// Each gives "FILE:LINE", or nothing if the report cannot tell. It reads the report only when it is asked.
class Places {
 public:
  explicit Places(const report::Report& report) : report_(report) {}

  // The user's own line in a call stack.
  std::string of_stack(int64_t stack);
  // The line that shows the fault most; failing that, the hottest.
  std::string of_fault(const KernelFault& fault);

 private:
  const report::Report& report_;
  std::optional<StackTree> stacks_;
  std::optional<source::Profile> profile_;
};

}  // namespace warpglass::analysis::advise
