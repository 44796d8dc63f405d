#pragma once

#include <memory>
#include <string>
#include <vector>

#include "check/kinds.h"

namespace re2 {
class RE2;
}

namespace warpglass::check {

// Throws Error for a name that is none of the tools'.
ToolSet parse_tools(const std::vector<std::string>& lists);

// Which kernels to check, by regular expressions that are sought in their demangled names.
class KernelFilter {
 public:
  KernelFilter() = default;
  // Throws Error.
  KernelFilter(const std::vector<std::string>& wanted, const std::vector<std::string>& skipped);

  bool passes(const std::string& name) const;
  bool names_kernels() const { return !wanted_.empty(); }

 private:
  std::vector<std::shared_ptr<const re2::RE2>> wanted_;
  std::vector<std::shared_ptr<const re2::RE2>> skipped_;
};

struct Options {
  std::vector<std::string> command;
  ToolSet tools = kMemory;
  KernelFilter filter;
  bool guards_only = false;
  bool leaks = false;
};

}  // namespace warpglass::check
