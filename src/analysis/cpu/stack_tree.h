// A report's call stacks, and what they mean to the user.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/cpu_tables.h"
#include "report/report.h"

namespace warpglass::analysis {

using CodeFrame = report::Locations::Row;

class StackTree {
 public:
  explicit StackTree(const report::Report& report);

  // Outermost first, with inlined functions as frames of their own. They live as long as the tree. Empty for NULL.
  std::vector<const CodeFrame*> frames(int64_t stack) const;

 private:
  struct Node {
    int64_t parent;
    int64_t location;
  };

  std::vector<std::shared_ptr<const report::Frame>> texts_;
  std::unordered_map<int64_t, Node> nodes_;
  std::unordered_map<int64_t, std::vector<CodeFrame>> locations_;  // innermost first
};

std::string_view file_name(std::string_view path);

// Its function, or else its binary and address.
std::string function_label(const CodeFrame& frame);

// The frame that answers "which line of mine?": the innermost that is in no library, or failing that the one that says
// most. Null only if there are no frames.
const CodeFrame* own_frame(std::span<const CodeFrame* const> frames);

// The innermost frame of one of those kinds, or null.
const CodeFrame* innermost(std::span<const CodeFrame* const> frames, std::initializer_list<std::string_view> kinds);

}  // namespace warpglass::analysis
