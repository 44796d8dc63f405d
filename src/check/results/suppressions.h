// The suppression file: TOML rules for findings that are known and accepted.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "check/results/results.h"

namespace re2 {
class RE2;
}

namespace warpglass::check {

// It matches a finding that meets all of its conditions.
struct Suppression {
  using Pattern = std::shared_ptr<const re2::RE2>;  // null for no condition

  bool matches(const Finding& finding) const;

  std::string place;  // FILE:LINE of the rule
  std::string reason;
  std::vector<Kind> kinds;
  Pattern kernel, file, function, binary, detail;
  int64_t line = 0;
};

// Throws an Error that names the file, the line and the fix.
std::vector<Suppression> read_suppressions(const std::string& path);

}  // namespace warpglass::check
