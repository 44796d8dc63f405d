#include "analysis/ranks/hang.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/ranks/mpi_names.h"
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

// `done` are those that wait in MPI_Finalize.
std::string describe(const Members& members, const Calls& calls, const Hang& hang, std::span<const int32_t> done,
                     const Ending& longest) {
  const bool in_one_call =
      std::ranges::all_of(hang.waiting, [&](int32_t member) { return calls.ending(member).call == longest.call; });
  const std::string text =
      fmt::format("When the recording ended, {} had been in {}{} for up to {}. ", named(members, hang.waiting),
                  longest.call, in_one_call ? "" : " or another call",
                  format_duration(static_cast<double>(longest.span.end - longest.span.start)));
  if (hang.absent.empty()) {
    const bool may_be_theirs = hang.may_be_deadlock && !done.empty();
    return text + "No recorded rank had stayed away from MPI, so none is blamed: this may be a deadlock" +
           (may_be_theirs ? fmt::format(", or {} went on to MPI_Finalize too soon.", named(members, done)) : ".");
  }
  const Ending& first = calls.ending(hang.absent.front());
  const std::span<const int32_t> others = std::span(hang.absent).subspan(1);
  return text + fmt::format("The blame goes to rank {}, which {} {:.3f} s{}.", members[hang.absent.front()].rank,
                            first.call.empty() ? "made no MPI call after" : fmt::format("went on to {} at", first.call),
                            static_cast<double>(first.span.start) / kSecond,
                            others.empty()
                                ? ""
                                : fmt::format("; but it may lie with {}, absent later", named(members, others)));
}

// The report does not show whom an unfinished receive or wait is for.
bool may_wait_for_each_other(const Calls& calls, std::span<const int32_t> members) {
  const std::string& call = calls.ending(members.front()).call;
  const MpiRole role = role_of(call);
  const bool is_collective = (role == MpiRole::kOther || role == MpiRole::kJoint) && !call.starts_with("MPI_Recv");
  const auto is_elsewhere = [&](int32_t member) { return calls.ending(member).call != call; };
  return members.size() > 1 && (!is_collective || std::ranges::any_of(members, is_elsewhere));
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
    if (ending(member).uses_mpi && !std::ranges::binary_search(hang.waiting, member)) hang.absent.push_back(member);
  }
  const auto stayed_away = [&](int32_t each) { return ending(each).call.empty() && ending(each).span.start <= midway; };
  if (std::ranges::any_of(hang.absent, stayed_away)) std::erase_if(hang.absent, std::not_fn(stayed_away));

  // One that has nothing more to say has left out what the others wait for.
  std::vector<int32_t> done;
  std::vector<int32_t> held;
  for (const int32_t member : hang.waiting) (ends_mpi(ending(member).call) ? done : held).push_back(member);
  if (hang.absent.empty() && !held.empty() && !may_wait_for_each_other(calls, held)) {
    hang.absent = done;
    hang.waiting = held;
  }
  hang.may_be_deadlock = hang.absent.empty() && !held.empty();
  std::ranges::stable_sort(hang.absent, {}, [&](int32_t member) { return ending(member).span.start; });
  hang.warning = {"ranks_hung", describe(members, calls, hang, done, longest())};
  return hang;
}

}  // namespace warpglass::analysis::ranks
