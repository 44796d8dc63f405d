#include "metrics/checked_name.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/words.h"
#include "metrics/chips.h"
#include "metrics/names.h"

namespace warpglass::metrics {
namespace {

// One chip of each kind. The others differ from these in size, and hardly in what they count.
std::vector<std::string> typical_chips() {
  std::vector<std::string> chips = {"GH100", "GA100", "GA102", "AD102", "GB100", "GB110", "GB202", "TU102"};
  std::erase_if(chips, [](const std::string& chip) { return std::ranges::count(known_chips(), chip) == 0; });
  return chips;
}

[[noreturn]] void refuse_base(const std::string& name, const Catalog& catalog) {
  const std::string_view base = base_name(name);
  std::set<std::string> known;
  for (const NvprofName& old : catalog.nvprof_names()) known.insert(old.name);
  for (const std::string& chip : typical_chips()) {
    for (std::string& other : ChipMetrics(chip).base_names()) known.insert(std::move(other));
  }
  std::vector<std::string> matches = near_matches(base, std::vector(known.begin(), known.end()));
  for (std::string& match : matches) {
    if (looks_like_metric(match)) match += name.substr(base.size());
  }
  throw Error("there is no metric '{}'{}", name, suggestion(matches, "`warpglass metrics PATTERN` searches them"));
}

std::string with_ending(const std::string& name, const MetricFacts& facts, const ChipMetrics& chip) {
  if (name == facts.name) return name + facts.usual_ending;
  if (chip.has(name)) return name;
  std::vector<std::string> matches = near_matches(name.substr(facts.name.size()), chip.endings(facts.name));
  if (matches.empty()) matches = {facts.usual_ending};
  for (std::string& match : matches) match.insert(0, facts.name);
  throw Error("there is no metric '{}'{}", name, suggestion(matches, ""));
}

}  // namespace

std::string checked_name(const std::string& name, const Catalog& catalog) {
  if (!looks_like_metric(name)) refuse_base(name, catalog);
  const std::string base(base_name(name));
  if (known_chips().empty()) {
    if (base == name) throw Error("the metric '{}' needs an ending, as in {}.sum", name, name);
    return name;
  }
  std::vector<std::string> chips = typical_chips();
  chips.insert(chips.end(), known_chips().begin(), known_chips().end());
  for (const std::string& chip_name : chips) {
    const ChipMetrics chip(chip_name);
    if (const std::optional<MetricFacts> facts = chip.facts(base)) return with_ending(name, *facts, chip);
  }
  refuse_base(name, catalog);
}

}  // namespace warpglass::metrics
