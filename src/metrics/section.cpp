#include "metrics/section.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace warpglass::metrics {
namespace {

constexpr auto kSetNames = std::to_array<std::string_view>({"basic", "sol", "full"});

}  // namespace

std::string_view set_name(Set set) { return set == Set::kNone ? "" : kSetNames.at(static_cast<size_t>(set)); }

Set parse_set(std::string_view name) {
  const auto* found = std::ranges::find(kSetNames, name);
  if (found == kSetNames.end()) throw Error("there is no set of counters '{}'; write basic, sol or full", name);
  return static_cast<Set>(found - kSetNames.begin());
}

}  // namespace warpglass::metrics
