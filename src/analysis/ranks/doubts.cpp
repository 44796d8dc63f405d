#include "analysis/ranks/doubts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "report/job_tables.h"

namespace warpglass::analysis::ranks {
namespace {

std::string duration(Total ns) { return format_duration(static_cast<double>(ns)); }

// Transfers take about as long on every rank, so what one has beyond the least may be waiting.
std::optional<report::Warning> on_unexplained_time(const Scope& scope, const TimeUse& time, const Waits& waits) {
  if (scope.chosen.size() < 2 || std::ranges::count(time.paradigms, "mpi", &Region::paradigm) == 0) return {};
  const auto of = [&](int32_t member) { return unexplained_ns(time.ranks[member], waits.ranks[member]); };
  const Total least = of(std::ranges::min(scope.chosen, {}, of));
  const auto doubt = [&](int32_t member, std::string_view consequence) {
    return report::Warning{
        "blame_uncertain",
        fmt::format(
            "Rank {} spends {} more in MPI than another, beyond its known waits. If a rank holds it up there, as "
            "in a lock or a one-sided call, {}; `--report regions` has the calls.",
            scope.members[member].rank, duration(of(member) - least), consequence)};
  };
  const int32_t blamed = std::ranges::max(scope.chosen, {}, [&](int32_t each) { return waits.ranks[each].caused_ns; });
  const Total lag_ns = waits.ranks[blamed].caused_ns / (std::ssize(scope.chosen) - 1);
  if (lag_ns > time.ranks[blamed].elapsed_ns / 100 && of(blamed) - least > lag_ns / 4)
    return doubt(blamed, "the blame on it is that rank's");
  const int32_t most = std::ranges::max(scope.chosen, {}, of);
  if (of(most) - least > std::max<Total>(time.ranks[most].elapsed_ns / 10, lag_ns / 2))
    return doubt(most, "nobody is blamed for that");
  return {};
}

}  // namespace

std::vector<report::Warning> doubts_on_blame(const Scope& scope, const TimeUse& time, const Waits& waits) {
  std::vector<report::Warning> doubts;
  if (waits.faults.hang.warning) doubts.push_back(*waits.faults.hang.warning);
  if (waits.faults.unmatched > 0) {
    doubts.push_back(
        {"collectives_unmatched",
         fmt::format("{} calls of collectives could not be matched between ranks, so waits in them are not counted.",
                     format_count(waits.faults.unmatched))});
  }
  Total all_ns = 0;
  for (const Waits::OfRank& rank : waits.ranks) all_ns += rank.all_ns();
  if (auto doubt = doubt_on_pauses(waits.paused_ns, all_ns)) doubts.push_back(std::move(*doubt));
  if (auto doubt = on_unexplained_time(scope, time, waits)) doubts.push_back(std::move(*doubt));
  return doubts;
}

std::optional<report::Warning> doubt_on_efficiency(const Scope& scope, const TimeUse& time) {
  const report::Report& report = scope.members.report();
  if (!scope.members.have_ranks() || scope.chosen.size() < 2 || !report.frames(report::MpiRanks::kTable).empty() ||
      !report.frames(report::Collectives::kTable).empty() ||
      std::ranges::any_of(time.ranks, [](const RankTime& rank) { return rank.communication_ns > 0; })) {
    return {};
  }
  return report::Warning{"no_communication",
                         "No communication was recorded, so any time that ranks wait for each other counts as useful, "
                         "and the efficiencies may be far too high. For MPI, record with `--trace mpi,cuda,nvtx`."};
}

std::optional<report::Warning> doubt_on_pauses(Total paused_ns, Total waited_ns) {
  if (paused_ns <= waited_ns / 10) return {};
  return report::Warning{
      "polling_with_pauses",
      fmt::format("About {} of the waiting lies between the calls of loops that poll, as with "
                  "MPI_Test. If the ranks work there, they wait so much less. The efficiencies count "
                  "it as useful time.",
                  duration(paused_ns))};
}

}  // namespace warpglass::analysis::ranks
