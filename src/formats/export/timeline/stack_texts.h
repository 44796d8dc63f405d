#pragma once

#include <string>
#include <unordered_map>

#include "analysis/cpu/stack_tree.h"

namespace warpglass::exporter {

// Call stacks in words, for formats that cannot refer to the table of them.
class StackTexts {
 public:
  struct Text {
    std::string innermost;  // its function
    std::string whole;      // a line for each frame, innermost first
  };

  explicit StackTexts(const report::Report& report) : tree_(report) {}

  // Empty for NULL. It lasts until the next call.
  const Text& of(int64_t stack);

 private:
  analysis::StackTree tree_;
  std::unordered_map<int64_t, Text> recent_;
  size_t recent_bytes_ = 0;
};

}  // namespace warpglass::exporter
