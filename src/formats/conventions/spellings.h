#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

namespace warpglass::conventions {

// What another format has for each of our words, in both directions. Of several entries that fit, the first counts.
template <class Theirs, size_t kSize>
struct Spellings {
  using Entry = std::pair<std::string_view, Theirs>;

  std::array<Entry, kSize> entries;
  Entry otherwise;

  constexpr Theirs theirs(std::string_view word) const {
    for (const Entry& entry : entries) {
      if (entry.first == word) return entry.second;
    }
    return otherwise.second;
  }

  constexpr std::string_view ours(Theirs value) const {
    for (const Entry& entry : entries) {
      if (entry.second == value) return entry.first;
    }
    return otherwise.first;
  }
};

}  // namespace warpglass::conventions
