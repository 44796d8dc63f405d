#include "report/job/rank_warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "report/job/jobs.h"
#include "report/job_tables.h"
#include "report/rank_list.h"

namespace warpglass::report {
namespace {

using Rank = MpiRanks::Row;

std::string shortened(std::string list) {
  constexpr size_t kLongest = 200;
  if (list.size() > kLongest) list = list.substr(0, list.rfind(',', kLongest)) + " and more";
  return list;
}

std::string named(std::vector<int64_t> ranks) {
  std::ranges::sort(ranks);
  return (ranks.size() == 1 ? "rank " : "ranks ") + shortened(format_rank_list(ranks));
}

double seconds(int64_t ns) { return static_cast<double>(ns) / kSecond; }

void add_missing(std::span<const Rank* const> job, std::vector<Warning>& warnings) {
  const int64_t size = std::clamp<int64_t>(job.front()->world_size, 0, INT32_MAX);
  std::string list;
  int64_t count = 0;
  int64_t next = 0;
  const auto skip_to = [&](int64_t rank) {
    if (rank > next) {
      list +=
          fmt::format("{}{}", list.empty() ? "" : ",", next) + (rank > next + 1 ? fmt::format("-{}", rank - 1) : "");
      count += rank - next;
    }
    next = std::max(next, rank + 1);
  };
  for (const Rank* rank : job) skip_to(std::min(rank->rank, size));
  skip_to(size);
  if (count == 0) return;
  warnings.push_back({"ranks_missing",
                      fmt::format("{} {} of {} {} missing: give the files of all ranks together. A rank has none if it "
                                  "ran without `warpglass record`, or was killed with it at its start",
                                  count == 1 ? "rank" : "ranks", shortened(list), size, count == 1 ? "is" : "are"),
                      true});
}

void add_aborts(std::span<const Rank* const> job, std::vector<Warning>& warnings) {
  const Rank* first = nullptr;
  std::vector<int64_t> later;
  for (const Rank* rank : job) {
    if (rank->abort_ns == kNull) continue;
    if (first == nullptr || rank->abort_ns < first->abort_ns) std::swap(first, rank);
    if (rank != nullptr) later.push_back(rank->rank);
  }
  if (first == nullptr) return;
  warnings.push_back({"mpi_abort",
                      fmt::format("rank {} called MPI_Abort with code {} at {:.3f} s, which ended the job{}",
                                  first->rank, first->abort_code, seconds(first->abort_ns),
                                  later.empty() ? "" : fmt::format("; so did {}, later", named(later))),
                      true});
}

// When one rank dies the launcher ends the rest, most of which are waiting for it in MPI by then.
void add_deaths(std::span<const Rank* const> job, const std::map<int64_t, int64_t>& ends,
                std::vector<Warning>& warnings) {
  constexpr int64_t kTogetherNs = 20 * kMillisecond;
  std::vector<std::pair<int64_t, const Rank*>> ended;
  for (const Rank* rank : job) {
    if (rank->abort_ns != kNull) return;
    const auto end = ends.find(rank->process);
    if (rank->finalize_ns == kNull && end != ends.end()) ended.emplace_back(end->second, rank);
  }
  if (ended.empty()) return;
  const int64_t earliest = std::ranges::min(ended).first;
  const auto is_early = [&](const auto& entry) { return entry.first - kTogetherNs <= earliest; };
  const bool all_waiting = std::ranges::none_of(
      ended, [&](const auto& entry) { return is_early(entry) && is_null(entry.second->last_call); });
  std::vector<int64_t> first;
  std::vector<int64_t> others;
  bool by_time = true;
  for (const auto& entry : ended) {
    const bool leads = is_early(entry) && (all_waiting || is_null(entry.second->last_call));
    (leads ? first : others).push_back(entry.second->rank);
    by_time &= leads || !is_early(entry);
  }
  std::string message = fmt::format("{} ended at {:.3f} s without MPI_Finalize", named(first), seconds(earliest));
  if (first.size() > 1) message += ", too close together to tell which was first";
  if (!others.empty())
    message += fmt::format("; so did {}, {}", named(others), by_time ? "later" : "later or inside MPI");
  warnings.push_back({"rank_ended", std::move(message), true});
}

}  // namespace

std::vector<Warning> rank_warnings(const Report& report) {
  const Jobs jobs(report);
  const std::vector<Rank> ranks = report.rows<MpiRanks>();
  std::map<int64_t, std::vector<const Rank*>> by_job;
  for (const Rank& rank : ranks) {
    if (rank.rank >= 0) by_job[jobs.of(rank.process)].push_back(&rank);
  }
  std::map<int64_t, int64_t> ends;
  for (const Processes::Row& process : report.rows<Processes>()) {
    if (process.end_ns != kNull) ends[process.process] = process.end_ns;
  }
  std::vector<Warning> warnings;
  for (auto& [index, job] : by_job) {
    std::ranges::sort(job, {}, &Rank::rank);
    const size_t first = warnings.size();
    add_aborts(job, warnings);
    add_deaths(job, ends, warnings);
    add_missing(job, warnings);
    for (Warning& warning : std::span(warnings).subspan(first)) {
      if (jobs.several()) warning.message.insert(0, fmt::format("in job {}, ", index + 1));
    }
  }
  if (auto several = jobs.warning()) warnings.push_back(std::move(*several));
  return warnings;
}

}  // namespace warpglass::report
