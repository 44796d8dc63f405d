// `communicators.ranks`: numbers in any order, with runs shortened, as in "0-3,8".
#pragma once

#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::report {

constexpr int64_t kMostRanks = 1 << 20;

// Whether a stored value is one that a launcher could give; NULL is not.
constexpr bool is_rank(int64_t value) { return value >= 0 && value < INT32_MAX; }

inline std::string format_rank_list(std::span<const int64_t> ranks) {
  std::string text;
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last] < kMostRanks && ranks[last + 1] == ranks[last] + 1) ++last;
    text += (first == 0 ? "" : ",") + std::to_string(ranks[first]);
    if (last > first) text += "-" + std::to_string(ranks[last]);
  }
  return text;
}

// Empty if the text is malformed, or lists too many.
inline std::vector<int64_t> parse_rank_list(std::string_view text) {
  std::vector<int64_t> ranks;
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    int64_t first = -1;
    at = std::from_chars(at, end, first).ptr;
    int64_t last = first;
    if (at != end && *at == '-') at = std::from_chars(at + 1, end, last = -1).ptr;
    if (first < 0 || last < first || last >= kMostRanks || (at != end && *at++ != ',')) return {};
    if (std::ssize(ranks) + (last - first) >= kMostRanks) return {};
    while (first <= last) ranks.push_back(first++);
  }
  return ranks;
}

}  // namespace warpglass::report
