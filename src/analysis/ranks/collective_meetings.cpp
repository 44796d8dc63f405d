#include <algorithm>
#include <utility>

#include "analysis/ranks/meeting_sources.h"
#include "base/hash.h"
#include "base/words.h"
#include "report/rank_list.h"
#include "report/wait_tables.h"

namespace warpglass::analysis::ranks {
namespace {

using namespace report;
using Flow = CollectiveMeetings::Flow;

Flow flow_of(std::string_view operation) {
  const auto is_any = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, operation) > 0;
  };
  if (is_any({"barrier", "allreduce", "allgather", "alltoall"})) return Flow::kAllToAll;
  if (is_any({"bcast", "scatter", "scatterv"})) return Flow::kFromRoot;
  return is_any({"reduce", "gather", "gatherv"}) ? Flow::kToRoot : Flow::kUnknown;
}

}  // namespace

CollectiveMeetings::CollectiveMeetings(const Members& members) : members_(members) {
  for (const Communicators::Row& row : members.report().rows<Communicators>()) lists_[row.communicator] = row.ranks;
  for (int32_t member = 0; member < members.size(); ++member) read_collectives(member);
  end_counting();
  read_joint_calls();
}

// kNull if it is not known.
int64_t CollectiveMeetings::world_root(const Collectives::Row& row) {
  const auto list = lists_.find(row.communicator);
  if (row.root < 0 || list == lists_.end()) return kNull;
  const auto [entry, is_new] = roots_.try_emplace({row.communicator, row.root}, kNull);
  if (!is_new) return entry->second;
  const std::vector<int64_t> ranks = parse_rank_list(list->second);
  return entry->second = row.root < std::ssize(ranks) ? ranks[row.root] : kNull;
}

void CollectiveMeetings::read_collectives(int32_t member) {
  members_.visit_collectives(member, [&](const Collectives::Row& row) {
    const bool on_gpu = row.device != kNull;
    const bool blocks = !row.operation.starts_with('i');
    // These two have no fixed set of partners, and only MPI's calls show where a request was waited for.
    if (row.operation == "send" || row.operation == "recv" || (!blocks && row.library != "mpi")) return;
    Flow flow = flow_of(row.operation.substr(blocks ? 0 : 1));
    const int64_t root = flow == Flow::kFromRoot || flow == Flow::kToRoot ? world_root(row) : kNull;
    if (root == kNull && flow != Flow::kAllToAll) flow = Flow::kUnknown;
    const bool is_numbered = row.communicator != kNull && row.sequence != kNull;
    uint64_t series =
        row.communicator != kNull ? hash_bytes(row.library, row.communicator) : hash_bytes(row.group_name);
    series = hash_bytes(is_numbered ? "" : row.operation, series + (on_gpu ? 1 : 0)) | 1;
    unsorted_.add({0, series, is_numbered ? row.sequence : next_in_series(member, series), row.start_ns, row.end_ns,
                   member, static_cast<int32_t>(row.thread), operations_.intern(row.operation), flow,
                   root == members_[member].rank, on_gpu, blocks});
  });
}

CollectiveMeetings::Call CollectiveMeetings::joint_call(int32_t member, int32_t thread, std::string_view name,
                                                        Span span) {
  if (name.ends_with("_c")) name.remove_suffix(2);
  const std::string operation = lower_case(name.substr(name.starts_with("MPI_") ? 4 : 0));
  return {.start = span.start,
          .end = span.end,
          .member = member,
          .thread = thread,
          .operation = operations_.intern(operation),
          .blocks = !operation.starts_with("comm_idup") && !operation.starts_with("file_i")};
}

void CollectiveMeetings::read_joint_calls() {
  for (const FrameInfo& info : members_.report().frames(JointCalls::kTable)) {
    const auto frame = members_.report().read(info);
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const JointCalls::Row row = frame->row<JointCalls>(index);
      const int32_t member = members_.of_process(row.process);
      if (member == Members::kNone || starts_mpi(row.name)) continue;
      Call call = joint_call(member, static_cast<int32_t>(row.thread), row.name, {row.start_ns, row.end_ns});
      call.series = hash_bytes("object", hash_bytes("joint", row.communicator) + row.object) | 1;
      call.sequence = row.sequence;
      unsorted_.add(call);
    }
  }
}

void CollectiveMeetings::add_joint_call(int32_t member, int32_t thread, std::string_view name, Span span) {
  Call call = joint_call(member, thread, name, span);
  call.series = hash_bytes(operations_.at(call.operation)) | 1;
  call.sequence = next_in_series(member, call.series);
  unsorted_.add(call);
}

// Without sequence numbers calls are matched by name and order, if all ranks made as many.
int64_t CollectiveMeetings::next_in_series(int32_t member, uint64_t series) {
  if (std::exchange(counted_member_, member) != member) end_counting();
  return counts_[series]++;
}

void CollectiveMeetings::end_counting() {
  for (const auto& [series, count] : std::exchange(counts_, {})) {
    if (calls_in_series_.try_emplace(series, count).first->second != count) uneven_.insert(series);
  }
}

int64_t CollectiveMeetings::match() {
  end_counting();
  Sorter<Call> calls = std::exchange(unsorted_, Sorter<Call>(0));
  calls.sort();
  int64_t unmatched = 0;
  while (calls.front() != nullptr) {
    take_group(calls, &Call::identity, group_);
    if (group_.size() < 2) continue;
    const auto differs = [&](const Call& call) { return call.operation != group_[0].operation; };
    if (uneven_.contains(group_[0].series) || std::ranges::any_of(group_, differs) ||
        std::ranges::adjacent_find(group_, {}, &Call::member) != group_.end()) {
      unmatched += std::ssize(group_);
      continue;
    }
    const int64_t first_start = std::ranges::min(group_, {}, &Call::start).start;
    for (Call call : group_) {
      call.first_start = first_start;
      matched_.add(call);
    }
  }
  matched_.sort();
  return unmatched;
}

void CollectiveMeetings::take_next(const Calls& calls, const AddMeeting& add) {
  take_group(matched_, &Call::identity, group_);
  group_.front().blocks ? add_blocking(add) : add_non_blocking(calls, add);
}

Meeting CollectiveMeetings::blank_meeting() const {
  const Call& any = group_.front();
  return {.operation = operations_.at(any.operation), .series = any.series, .on_gpu = any.on_gpu};
}

Meeting CollectiveMeetings::follow_up(int32_t member, int64_t arrival) const {
  Meeting meeting = blank_meeting();
  meeting.series = hash_bytes("follow-up", meeting.series) | 1;
  meeting.follows_up = true;
  meeting.parts.push_back({member, true, false, arrival});
  return meeting;
}

void CollectiveMeetings::add_blocking(const AddMeeting& add) const {
  const Call& any = group_.front();
  const auto duration = [](const Call& call) { return call.end - call.start; };
  const auto latest = std::ranges::max_element(group_, {}, &Call::start);
  const bool clocks_differ =
      any.flow == Flow::kAllToAll && std::ranges::min(group_, {}, &Call::end).end < latest->start;
  Meeting meeting = blank_meeting();
  meeting.by_duration = any.on_gpu || clocks_differ;
  const auto root = std::ranges::find(group_, true, &Call::is_root);
  const Flow flow = meeting.by_duration ? Flow::kAllToAll : root == group_.end() ? Flow::kUnknown : any.flow;
  auto last = flow == Flow::kFromRoot ? root : latest;
  if (meeting.by_duration) last = std::ranges::min_element(group_, {}, duration);
  meeting.last = last - group_.begin();
  for (const Call& call : group_) {
    Meeting::Part part{call.member, flow != Flow::kFromRoot || call.is_root, true, call.start, 0, call.thread};
    if (flow == Flow::kFromRoot) part.takes = !call.is_root;
    if (flow == Flow::kToRoot) part.takes = call.is_root;
    if (flow == Flow::kUnknown) part.takes = call.end >= last->start;
    const int64_t wait = meeting.by_duration ? duration(call) - duration(*last) : last->start - call.start;
    if (part.takes) part.wait_ns = std::clamp<int64_t>(wait, 0, duration(call));
    meeting.parts.push_back(part);
    if (const int64_t leaves = part.arrival + part.wait_ns; flow != Flow::kAllToAll)
      meeting.first_leaves = std::min(leaves, meeting.first_leaves.value_or(leaves));
  }
  std::vector<Meeting> more = flow == Flow::kAllToAll ? std::vector<Meeting>() : follow_ups(meeting);
  add(std::move(meeting));
  for (Meeting& each : more) add(std::move(each));
}

// Data is passed on from rank to rank, and a large buffer must be taken before its owner goes on. So a rank that
// stays beyond its wait has waited for the last to come before it left.
std::vector<Meeting> CollectiveMeetings::follow_ups(const Meeting& meeting) const {
  std::vector<Meeting::Part> arrivals = meeting.parts;
  std::ranges::stable_sort(arrivals, {}, &Meeting::Part::arrival);
  std::map<int32_t, Meeting> by_giver;
  for (size_t index = 0; index < group_.size(); ++index) {
    const Call& call = group_[index];
    const int64_t from = call.start + meeting.parts[index].wait_ns;
    if (call.end - from < kShortestHoldNs) continue;
    const auto giver = std::prev(std::ranges::upper_bound(arrivals, call.end, {}, &Meeting::Part::arrival));
    if (giver->arrival - from < kShortestHoldNs || !ends_soon_after({from, call.end}, {from, giver->arrival})) continue;
    Meeting& own = by_giver[giver->member];
    if (own.parts.empty()) own = follow_up(giver->member, giver->arrival);
    own.parts.push_back({call.member, false, true, from, giver->arrival - from, call.thread});
  }
  std::vector<Meeting> meetings;
  for (auto& [giver, own] : by_giver) meetings.push_back(std::move(own));
  return meetings;
}

// A rank gives where it begins the operation, and takes where it is held up for it.
void CollectiveMeetings::add_non_blocking(const Calls& calls, const AddMeeting& add) const {
  const auto last = std::ranges::max_element(group_, {}, &Call::start);
  const auto root = std::ranges::find(group_, true, &Call::is_root);
  const bool from_root = root != group_.end() && root->flow == Flow::kFromRoot;
  std::vector<const Hold*> holds;
  for (const Call& call : group_) holds.push_back(calls.completing(call.member, call.thread, call.start, last->start));
  const auto add_takers = [&](Meeting meeting) {
    const size_t givers = meeting.parts.size();
    const Meeting::Part awaited = meeting.parts[meeting.last];
    for (size_t index = 0; index < group_.size(); ++index) {
      const Hold* hold = holds[index];
      if (hold == nullptr || hold->end < awaited.arrival || group_[index].member == awaited.member) continue;
      meeting.parts.push_back({group_[index].member, false, true, hold->start,
                               std::max<int64_t>(awaited.arrival - hold->start, 0), hold->thread});
    }
    if (meeting.parts.size() > givers) add(std::move(meeting));
  };
  if (from_root && root != last) add_takers(follow_up(root->member, root->start));
  Meeting meeting = blank_meeting();
  meeting.last = last - group_.begin();
  for (const Call& call : group_) meeting.parts.push_back({call.member, true, false, call.start});
  add_takers(std::move(meeting));
  add_lack_of_progress(calls, holds, last->start, add);
}

// The operation moves on only while its ranks are in MPI. All have begun it at `begun`.
void CollectiveMeetings::add_lack_of_progress(const Calls& calls, std::span<const Hold* const> holds, int64_t begun,
                                              const AddMeeting& add) const {
  const auto overlap = [](Span a, Span b) { return std::min(a.end, b.end) - std::max(a.start, b.start); };
  const auto rest_of = [&](const Hold* hold) {
    return hold == nullptr ? Span{0, 0} : Span{std::max(hold->start, begun), hold->end};
  };
  const Span longest =
      rest_of(std::ranges::max(holds, {}, [&](const Hold* hold) { return rest_of(hold).end - rest_of(hold).start; }));
  if (longest.end - longest.start < kShortestHoldNs) return;
  const auto absence_of = [&](const Call& call) { return calls.absence_before(call.member, longest.end); };
  const Call& absent =
      *std::ranges::max_element(group_, {}, [&](const Call& call) { return overlap(absence_of(call), longest); });
  const Span away = absence_of(absent);
  Meeting meeting = follow_up(absent.member, away.end);
  meeting.kind = WaitKind::kNoProgress;
  for (size_t index = 0; index < group_.size(); ++index) {
    const Span rest = rest_of(holds[index]);
    const int64_t ns = overlap(away, rest);
    if (ns >= kShortestHoldNs && ends_soon_after(rest, away))
      meeting.parts.push_back({group_[index].member, false, true, away.end - ns, ns, holds[index]->thread});
  }
  if (meeting.parts.size() > 1) add(std::move(meeting));
}

}  // namespace warpglass::analysis::ranks
