#include "metrics/names.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "base/words.h"

namespace warpglass::metrics {
namespace {

constexpr size_t kLongestName = 256;

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// What a base name counts: the word in it that comes first.
std::string_view quantity_of(std::string_view base) {
  using Word = std::pair<std::string_view, std::string_view>;
  static constexpr auto kWords = std::to_array<Word>({{"_time_", "ns"},
                                                      {"_bytes", "byte"},
                                                      {"_cycles", "cycle"},
                                                      {"_sectors", "sector"},
                                                      {"_requests", "request"},
                                                      {"_wavefronts", "wavefront"},
                                                      {"_conflicts", "conflict"},
                                                      {"_inst_", "inst"},
                                                      {"_ops_path", "op"},
                                                      {"_warps", "warp"}});
  const auto* first = std::ranges::min_element(kWords, {}, [&](const Word& word) { return base.find(word.first); });
  return holds(base, first->first) ? first->second : "";
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      const size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view base_name(std::string_view metric) {
  const size_t unit_end = metric.find("__");  // a few have dots before that, as in "TPC.TriageCompute.sm__"
  return metric.substr(0, metric.find('.', unit_end == std::string_view::npos ? 0 : unit_end));
}

bool looks_like_metric(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  return name.size() <= kLongestName && holds(name, "__") && !name.starts_with('_') && !name.ends_with('.') &&
         std::ranges::all_of(name, allowed);
}

bool is_computed(std::string_view metric) {
  return metric.starts_with("launch__") || metric.starts_with("device__") || holds(metric, "__maximum_warps_");
}

bool is_additive(std::string_view metric) { return metric.ends_with(".sum"); }

std::string unit_of(std::string_view metric) {
  const std::string_view base = base_name(metric);
  const std::string_view ending = metric.substr(base.size());
  if (holds(ending, ".pct")) return "%";
  if (ending == ".ratio" || ending == ".max_rate") return "";
  std::string quantity(quantity_of(base));
  if (ending.ends_with(".per_second")) return quantity + "/s";
  if (holds(ending, ".per_cycle") || ending.ends_with(".peak_sustained")) return quantity + "/cycle";
  return quantity;
}

std::vector<std::string> near_matches(std::string_view name, std::span<const std::string> candidates) {
  constexpr size_t kMatches = 3;
  constexpr size_t kShortestPart = 4;
  const std::string wanted = lower_case(name.substr(0, kLongestName));
  const size_t tolerance = std::max<size_t>(2, wanted.size() / 4);
  std::set<std::pair<size_t, std::string_view>> ranked;
  for (const std::string& candidate : candidates) {
    const size_t gap = std::max(candidate.size(), wanted.size()) - std::min(candidate.size(), wanted.size());
    const size_t distance = gap > tolerance ? gap : edit_distance(wanted, lower_case(candidate));
    if (distance <= tolerance || (wanted.size() >= kShortestPart && holds(candidate, wanted))) {
      ranked.emplace(distance, candidate);
    }
  }
  std::vector<std::string> matches;
  for (const auto& [distance, candidate] : ranked) {
    if (matches.size() < kMatches) matches.emplace_back(candidate);
  }
  return matches;
}

std::string suggestion(std::span<const std::string> matches, std::string_view otherwise) {
  return matches.empty() ? "; " + std::string(otherwise) : "; did you mean " + listed(matches, "or") + "?";
}

}  // namespace warpglass::metrics
