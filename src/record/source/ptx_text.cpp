#include "record/source/ptx_text.h"

#include <algorithm>
#include <utility>

#include "base/elf_file.h"

namespace warpglass::record {
namespace {

bool begins_function(std::string_view line) {
  return line.find(".entry") != std::string_view::npos || line.find(".func") != std::string_view::npos;
}

}  // namespace

PtxText::PtxText(std::string_view section) {
  uint32_t first = 0;
  int64_t depth = 0;
  for (size_t at = 0; at < section.size(); at += lines_.back().size() + 1) {
    const std::string_view line = lines_.emplace_back(string_at(section, at));
    const auto number = static_cast<uint32_t>(lines_.size());
    if (depth == 0 && begins_function(line)) first = number;
    const int64_t closed = std::ranges::count(line, '}');
    depth += std::ranges::count(line, '{') - closed;
    if (closed > 0 && depth == 0 && first != 0) functions_[number] = std::exchange(first, 0);
  }
}

std::map<uint32_t, std::string_view> PtxText::functions_around(const std::set<uint32_t>& numbers) const {
  std::map<uint32_t, std::string_view> found;
  uint32_t done = 0;
  for (const uint32_t number : numbers) {
    if (number <= done || number > lines_.size()) continue;
    const auto function = functions_.lower_bound(number);
    const bool inside = function != functions_.end() && function->second <= number;
    done = inside ? function->first : number;
    for (uint32_t line = inside ? function->second : number; line <= done; ++line) {
      if (!lines_[line - 1].empty()) found[line] = lines_[line - 1];
    }
  }
  return found;
}

}  // namespace warpglass::record
