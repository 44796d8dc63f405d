#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

namespace warpglass::record {

// The PTX that a cubin built with line information holds: lines that end in NUL, without comments or directives for
// debugging.
class PtxText {
 public:
  explicit PtxText(std::string_view section);

  // The lines, by number, of the functions that hold any of these. Empty ones are left out.
  std::map<uint32_t, std::string_view> functions_around(const std::set<uint32_t>& numbers) const;

 private:
  std::vector<std::string_view> lines_;
  std::map<uint32_t, uint32_t> functions_;  // the first line of each, by its last
};

}  // namespace warpglass::record
