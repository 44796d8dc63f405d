#include "analysis/compare/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/compare/conditions.h"

namespace warpglass::analysis::compare {
namespace {

template <class Read>
std::vector<Sample> samples_of(std::span<const Profile> profiles, const Read& read) {
  std::vector<Sample> samples;
  for (const Profile& profile : profiles) {
    if (const std::optional<Sample> sample = read(profile)) samples.push_back(*sample);
  }
  return samples;
}

ItemRow judge_item(Matched matched, const Judge& judge) {
  const Matched::Side& before = matched.before;
  const Matched::Side& after = matched.after;
  ItemRow row{.total = judge(before.totals(), after.totals())};
  if (before.occurrences() > 0 && after.occurrences() > 0) row.mean = judge(before.means(), after.means());
  // What occurs in only some runs of a side may be missing from the other by chance.
  if (before.occurrences() == 0 && (after.occurrences() == after.runs.size() || row.total.is_significant()))
    row.total.direction = Direction::kNew;
  if (after.occurrences() == 0 && (before.occurrences() == before.runs.size() || row.total.is_significant()))
    row.total.direction = Direction::kGone;
  row.matched = std::move(matched);
  return row;
}

void add_runs(std::span<const Profile> profiles, std::vector<std::string>& labels, Diff& result) {
  for (const Profile& profile : profiles) {
    labels.push_back(profile.label);
    result.most_gpus = std::max(result.most_gpus, profile.gpu_count);
    if (std::string missing = missing_ranks(profile, profile.world_size); !missing.empty())
      result.warnings.push_back({"rank_missing", std::move(missing)});
  }
}

size_t most_ranks(const Sides& sides) {
  size_t most = 1;
  for (const auto* side : {&sides.before, &sides.after}) {
    for (const Profile& profile : *side) most = std::max({most, profile.ranks.size(), profile.gpu_count});
  }
  return most;
}

}  // namespace

std::string ItemRow::shape_change() const {
  const std::vector<std::string>& before = matched.before.shape;
  const std::vector<std::string>& after = matched.after.shape;
  std::string text;
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (before[i] == after[i] || before[i].empty() || after[i].empty()) continue;
    text += fmt::format("{}{} → {}", text.empty() ? "" : ", ", before[i], after[i].substr(after[i].rfind(' ') + 1));
  }
  return text;
}

size_t Diff::significant_changes() const {
  size_t count = std::ranges::count_if(parts, &Change::is_significant);
  if (peak_memory && peak_memory->is_significant()) ++count;
  for (const std::vector<ItemRow>& rows : items) count += std::ranges::count_if(rows, &ItemRow::is_significant);
  return count + std::ranges::count_if(counters, &Change::is_significant, &CounterRow::change);
}

Diff diff(const Sides& sides, const metrics::Catalog& catalog, const DiffRequest& request) {
  Diff result{.warnings = warnings_of(sides)};
  add_runs(sides.before, result.runs_before, result);
  add_runs(sides.after, result.runs_after, result);

  std::array<std::vector<Matched>, kKinds.size()> matched;
  size_t comparisons = kParts.size() + 1;
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    matched[kind] = match(sides, Kind(kind), request.pairs);
    if (kind == kRanges || kind == kGpuRanges)
      matched[kind] = join_numbered(std::move(matched[kind]), most_ranks(sides));
    comparisons += matched[kind].size();
  }
  CounterComparison counters = pair_counters(sides, matched[kKernels], catalog, request.sections);
  const Judge judge(comparisons + counters.rows.size(), request.threshold);

  for (size_t part = 0; part < kParts.size(); ++part) {
    const auto read = [&](const Profile& profile) { return profile.parts[part]; };
    result.parts[part] = judge(samples_of(sides.before, read), samples_of(sides.after, read));
  }
  const auto peak = [](const Profile& profile) { return profile.peak_memory; };
  const std::vector<Sample> peaks_before = samples_of(sides.before, peak);
  const std::vector<Sample> peaks_after = samples_of(sides.after, peak);
  if (!peaks_before.empty() && !peaks_after.empty()) result.peak_memory = judge(peaks_before, peaks_after);

  std::map<std::string_view, size_t> places;
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    for (Matched& one : matched[kind]) result.items[kind].push_back(judge_item(std::move(one), judge));
    std::ranges::stable_sort(result.items[kind], std::greater(), [](const ItemRow& row) {
      return std::pair(row.is_significant(), std::fmax(0, std::abs(row.total.difference())));
    });
  }
  for (const ItemRow& row : result.items[kKernels]) places.emplace(row.matched.after.name, places.size());
  result.counters = std::move(counters.rows);
  for (CounterRow& row : result.counters) row.change = judge(row.samples_before, row.samples_after);
  std::ranges::stable_sort(result.counters, {}, [&](const CounterRow& row) { return places.at(row.kernel); });
  std::ranges::move(counters.warnings, std::back_inserter(result.warnings));
  return result;
}

}  // namespace warpglass::analysis::compare
