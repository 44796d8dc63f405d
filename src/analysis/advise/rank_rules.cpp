#include "analysis/advise/rank_rules.h"

#include <fmt/core.h>

#include "analysis/ranks/efficiency.h"
#include "base/units.h"

namespace warpglass::analysis::advise {
namespace {

// Of the steady time. Every parallel program has some of both.
constexpr double kLeastTurnsShare = 0.05;
constexpr double kLeastTransferShare = 0.1;
// Of a straggler's lag, what a region must explain to be named.
constexpr double kLeastExplained = 0.25;

class RankAdviser {
 public:
  RankAdviser(const RunStudy& run, const Job& job, const StretchReader& reader) : run_(run), reader_(reader) {
    for (const ProcessStudy& each : job) {
      if (each.study.has_peers) peers_.push_back(&each);
    }
  }

  std::vector<Finding> findings(double least_ns) const {
    std::vector<Finding> found;
    if (peers_.size() < 2 || reader_.communication().may_be_deadlocked) return found;
    const double steady_ns = slowest().expected_ns;
    const Waiting& waiting = run_.waiting.at(peers_.front()->process);
    const double lag_ns =
        std::min(typical()->slack_ns - peers_.front()->slack_ns, waited_ns(typical()) - waited_ns(peers_.front()));
    const double lag_saving_ns = std::min(lag_ns, waiting.for_slowest_ns);
    if (lag_saving_ns > 0 && lag_saving_ns >= least_ns) found.push_back(straggler(lag_saving_ns, lag_ns));
    if (const double ns = std::min(waiting.all_ns, slowest().waited_ns);
        ns > std::max(least_ns, kLeastTurnsShare * steady_ns))
      found.push_back(turns(ns));
    if (const double ns = least_transfer_ns(); ns > std::max(least_ns, kLeastTransferShare * steady_ns))
      found.push_back(transfers(ns));
    return found;
  }

 private:
  const Study& slowest() const { return peers_.front()->study; }
  const ProcessStudy* typical() const { return peers_[peers_.size() / 2]; }

  // Also at the end, for the last rank to finish.
  static double waited_ns(const ProcessStudy* each) { return each->study.waited_ns + each->done_early_ns; }

  Finding straggler(double saving_ns, double lag_ns) const {
    const ranks::Members& members = reader_.members();
    int32_t member = 0;
    while (members[member].process() != peers_.front()->process) ++member;
    const std::string name = fmt::format("{} {}", members.have_ranks() ? "rank" : "process", members[member].rank);
    Finding finding{.id = "straggler", .title = "A straggling rank", .saving_ns = saving_ns};
    finding.process = peers_.front()->process;
    finding.evidence =
        fmt::format("A typical one of the {} ranks waits {} for others, and {} only {}.", peers_.size(),
                    format_duration(waited_ns(typical())), name, format_duration(waited_ns(peers_.front())));
    if (std::ranges::count(reader_.communication().doubts, "polling_with_pauses", &report::Warning::code) > 0)
      finding.evidence += " The saving is an upper bound: it assumes that they do no work between their polls.";
    finding.change =
        "Compare its work with the others', with `warpglass stats --report ranks,regions`; even out the input, and "
        "check its CPU binding and its GPU's clocks.";
    add_region(member, lag_ns, finding);
    const double in_mpi_ns = transfer_ns(peers_.front()) - least_transfer_ns();
    if (in_mpi_ns > kLeastExplained * lag_ns) {
      finding.evidence += fmt::format(
          " But it spends {} more in MPI than another, beyond its known waits: a rank may be holding it up there.",
          format_duration(in_mpi_ns));
    }
    return finding;
  }

  // The one in which the rank is furthest behind the mean.
  void add_region(int32_t member, double lag_ns, Finding& finding) const {
    const ranks::Scope scope(reader_.members(), {.time = run_.is_partial ? slowest().split.span : Span()});
    const ranks::TimeUse use = ranks::measure_time_use(scope);
    const auto mean = [&](const ranks::Region& region) {
      return static_cast<double>(region.exclusive.sum) / static_cast<double>(scope.chosen.size());
    };
    double most = kLeastExplained * lag_ns;
    const ranks::Region* found = nullptr;
    for (const ranks::Region& region : use.regions) {
      const bool only_waits =
          region.paradigm == "mpi" || region.paradigm == "cuda" || is_collective_kernel(region.name);
      const double excess = static_cast<double>(region.exclusive.most) - mean(region);
      if (!only_waits && region.exclusive.most_on == member && excess > most)
        std::tie(most, found) = std::pair(excess, &region);
    }
    if (found == nullptr) return;
    finding.name = found->name;
    finding.evidence +=
        fmt::format(" It spends {} there, against a mean of {}.",
                    format_duration(static_cast<double>(found->exclusive.most)), format_duration(mean(*found)));
  }

  Finding turns(double saving_ns) const {
    return {.id = "waiting_in_turns",
            .title = "Ranks wait for each other in turns",
            .saving_ns = saving_ns,
            .evidence = fmt::format("Even the rank with most work waits {} for others: which one is late changes.",
                                    format_duration(slowest().waited_ns)),
            .change =
                "Even out the work of each step, meet less often, or send early and receive late. Check that "
                "ranks do not share cores or a GPU. `warpglass stats --report waits` says where they wait."};
  }

  // The time in MPI that is no known wait for a late rank, while the GPU idles.
  double transfer_ns(const ProcessStudy* each) const {
    const Communication& own = reader_.communication().by_process.at(each->process);
    const TimeSplit& split = each->study.split;
    const auto within = [&](const Intervals& intervals) { return intervals.within(split.span.start, split.span.end); };
    const int64_t in_mpi = std::min(within(own.host_calls), split.ns[TimeSplit::kCommunication]);
    return static_cast<double>(std::max<int64_t>(in_mpi - within(own.host_waits), 0));
  }

  double least_transfer_ns() const {
    return std::ranges::min(peers_ | std::views::transform(std::bind_front(&RankAdviser::transfer_ns, this)));
  }

  static Finding transfers(double saving_ns) {
    return {.id = "communication",
            .title = "Time in MPI",
            .saving_ns = saving_ns,
            .evidence = fmt::format("Beyond waiting for late ranks, each spends at least {} in MPI calls. The saving "
                                    "assumes that all of it is hidden.",
                                    format_duration(saving_ns)),
            .change =
                "Overlap it with work, through MPI_Irecv, MPI_Isend and non-blocking collectives, or send fewer "
                "and larger messages. `warpglass stats --report messages,collectives` gives their sizes."};
  }

  const RunStudy& run_;
  const StretchReader& reader_;
  std::vector<const ProcessStudy*> peers_;  // the slowest first
};

}  // namespace

std::vector<Finding> rank_findings(const RunStudy& run, const StretchReader& reader, double least_ns) {
  std::vector<Finding> findings;
  for (const Job& job : run.jobs)
    std::ranges::move(RankAdviser(run, job, reader).findings(least_ns), std::back_inserter(findings));
  return findings;
}

}  // namespace warpglass::analysis::advise
