#include "analysis/compare/conditions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/kernel/view.h"
#include "base/words.h"

namespace warpglass::analysis::compare {
namespace {

using report::Warning;

constexpr size_t kRanksListed = 8;

std::string models_of(const Profile& profile) {
  return listed(std::vector(profile.gpu_models.begin(), profile.gpu_models.end()), "and");
}
std::string sources_of(const Profile& profile) { return profile.sources; }
std::string gpu_count_of(const Profile& profile) {
  return profile.gpu_count == 0 ? "" : std::to_string(profile.gpu_count);
}

// "A in FILE, and B in FILE" for the first two runs that are known to differ; empty if none do.
std::string disagreement(std::span<const Profile* const> runs, std::string (*describe)(const Profile&)) {
  const Profile* first = nullptr;
  for (const Profile* run : runs) {
    if (describe(*run).empty()) continue;
    if (first == nullptr) first = run;
    if (describe(*run) != describe(*first))
      return fmt::format("{} in {}, and {} in {}", describe(*first), first->label, describe(*run), run->label);
  }
  return "";
}

std::optional<double> mean_clock(std::span<const Profile> profiles) {
  double sum = 0;
  double count = 0;
  for (const Profile& profile : profiles) {
    sum += profile.sm_clock_mhz.value_or(0);
    count += profile.sm_clock_mhz ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

// A baseline from several GPUs has their differences in its noise.
bool baseline_is_from_one_other_gpu(const Sides& sides) {
  if (sides.before.empty() || sides.before[0].gpu_uuids.empty()) return false;
  const auto on_it = [&](const Profile& run) {
    return run.gpu_uuids.empty() || run.gpu_uuids == sides.before[0].gpu_uuids;
  };
  return std::ranges::all_of(sides.before, on_it) && std::ranges::none_of(sides.after, on_it);
}

void add_own(const Profile& run, std::vector<Warning>& warnings) {
  for (const Warning& warning : run.warnings) {
    const bool names_it = warning.message.find(run.label) != std::string::npos;
    warnings.push_back({warning.code, (names_it ? "" : run.label + ": ") + warning.message, warning.incomplete});
  }
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    if (!run.folded[kind]) continue;
    warnings.push_back(
        {"names_folded", fmt::format("{} has too many distinct names or shapes among its {} to keep: the "
                                     "smallest are left out",
                                     run.label, kKinds[kind].table)});
  }
}

}  // namespace

std::vector<Warning> warnings_of(const Sides& sides) {
  std::vector<const Profile*> runs;
  for (const auto* side : {&sides.after, &sides.before}) {
    for (const Profile& run : *side) runs.push_back(&run);
  }
  std::vector<Warning> warnings;
  for (const Profile* run : runs) add_own(*run, warnings);

  if (const std::string found = disagreement(runs, models_of); !found.empty()) {
    warnings.push_back({"gpu_differs", "the GPU was " + found});
  } else if (baseline_is_from_one_other_gpu(sides)) {
    warnings.push_back({"other_gpu",
                        "the baseline ran on another GPU of the same model: single kernels may differ by several "
                        "percent for that reason"});
  }
  if (const std::string found = disagreement(runs, gpu_count_of); !found.empty())
    warnings.push_back({"gpu_count_differs", "the number of GPUs used was " + found});
  if (const std::string found = disagreement(runs, sources_of); !found.empty())
    warnings.push_back({"recording_differs", "the profiler's own cost differs, since what it recorded was " + found});
  const std::optional<double> before = mean_clock(sides.before);
  const std::optional<double> after = mean_clock(sides.after);
  if (const auto clock = clock_caveat(after.value_or(0) * 1e6, before.value_or(0) * 1e6)) warnings.push_back(*clock);
  if (std::ranges::any_of(runs, &Profile::has_whole_graphs)) {
    warnings.push_back(
        {"whole_graphs",
         "graphs that were timed as a whole count as kernels named `graph N`, and what is in them is not "
         "seen; record with --graphs nodes to see it"});
  }
  return warnings;
}

std::string missing_ranks(const Profile& profile, int64_t expected) {
  const int64_t found = std::max<int64_t>(std::ssize(profile.ranks), 1);
  if (found >= expected) return "";
  if (profile.ranks.empty()) return fmt::format("{} has no ranks, where {} are expected", profile.label, expected);
  std::vector<std::string> missing;
  for (int64_t rank = 0; rank < expected && missing.size() < kRanksListed; ++rank) {
    if (!profile.ranks.contains(rank)) missing.push_back(std::to_string(rank));
  }
  if (const int64_t more = expected - found - std::ssize(missing); more > 0)
    missing.push_back(fmt::format("{} more", more));
  return fmt::format("{} has {} of {} ranks, and lacks rank {}", profile.label, found, expected,
                     listed(missing, "and"));
}

}  // namespace warpglass::analysis::compare
