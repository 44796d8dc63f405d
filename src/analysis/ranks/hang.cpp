#include "analysis/ranks/hang.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "report/rank_list.h"

namespace warpglass::analysis::ranks {
namespace {

// A job that is stopped while all is well has ranks in shorter calls.
constexpr int64_t kShortestHangNs = 100'000'000;
constexpr size_t kMostNamed = 16;

std::string named(const Members& members, std::span<const int32_t> some) {
  std::vector<int64_t> ranks;
  for (const int32_t member : some) ranks.push_back(members[member].rank);
  std::ranges::sort(ranks);
  std::string list = report::format_rank_list(ranks);
  if (static_cast<size_t>(std::ranges::count(list, ',')) >= kMostNamed) {
    ranks.resize(kMostNamed);
    list = report::format_rank_list(ranks) + " and more";
  }
  return (some.size() == 1 ? "rank " : "ranks ") + list;
}

std::string describe(const Members& members, const Calls& calls, const Hang& hang, const Ending& longest) {
  const bool in_one_call =
      std::ranges::all_of(hang.waiting, [&](int32_t member) { return calls.ending(member).call == longest.call; });
  const std::string text =
      fmt::format("When the recording ended, {} had been in {}{} for up to {}. ", named(members, hang.waiting),
                  longest.call, in_one_call ? "" : " or another call",
                  format_duration(static_cast<double>(longest.span.end - longest.span.start)));
  if (hang.absent.empty())
    return text + "No recorded rank had stayed away from MPI, so none is blamed: this may be a deadlock.";
  const Ending& first = calls.ending(hang.absent.front());
  const std::span<const int32_t> others = std::span(hang.absent).subspan(1);
  return text + fmt::format("The blame goes to rank {}, which {} {:.3f} s{}.", members[hang.absent.front()].rank,
                            first.call.empty() ? "made no MPI call after" : "went on to MPI_Finalize at",
                            static_cast<double>(first.span.start) / kSecond,
                            others.empty() ? "" : fmt::format("; {} did likewise, later", named(members, others)));
}

}  // namespace

Hang find_hang(const Members& members, const Calls& calls) {
  const auto ending = [&](int32_t member) -> const Ending& { return calls.ending(member); };
  const auto length = [&](int32_t member) { return ending(member).span.end - ending(member).span.start; };
  Hang hang;
  for (int32_t member = 0; member < members.size(); ++member) {
    if (!ending(member).call.empty() && length(member) >= kShortestHangNs) hang.waiting.push_back(member);
  }
  if (hang.waiting.empty()) return hang;
  const auto longest = [&] { return ending(std::ranges::max(hang.waiting, {}, length)); };
  const int64_t midway = longest().span.end - (longest().span.end - longest().span.start) / 2;
  for (int32_t member = 0; member < members.size(); ++member) {
    if (ending(member).uses_mpi && ending(member).call.empty() && ending(member).span.start <= midway)
      hang.absent.push_back(member);
  }
  // One that has nothing more to say has left out what the others wait for.
  const auto is_done = [&](int32_t member) { return ends_mpi(ending(member).call); };
  if (hang.absent.empty() && !std::ranges::all_of(hang.waiting, is_done)) {
    std::ranges::copy_if(hang.waiting, std::back_inserter(hang.absent), is_done);
    std::erase_if(hang.waiting, is_done);
  }
  std::ranges::stable_sort(hang.absent, {}, [&](int32_t member) { return ending(member).span.start; });
  hang.warning = {"ranks_hung", describe(members, calls, hang, longest())};
  return hang;
}

}  // namespace warpglass::analysis::ranks
