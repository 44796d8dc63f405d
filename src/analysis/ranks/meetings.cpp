#include "analysis/ranks/meetings.h"

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_set>

#include "base/hash.h"
#include "base/sorter.h"
#include "report/interner.h"
#include "report/rank_list.h"

namespace warpglass::analysis::ranks {
namespace {

using namespace report;

constexpr size_t kSorterBytes = size_t{32} << 20;
constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

enum class Flow : uint8_t { kUnknown, kAllToAll, kFromRoot, kToRoot, kNoMeeting };

Flow flow_of(std::string_view operation) {
  const auto is_any = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, operation) > 0;
  };
  if (is_any({"barrier", "allreduce", "allgather", "alltoall"})) return Flow::kAllToAll;
  if (is_any({"bcast", "scatter", "scatterv"})) return Flow::kFromRoot;
  if (is_any({"reduce", "gather", "gatherv"})) return Flow::kToRoot;
  // One that does not block spans the program's own work, and these two have no fixed set of partners.
  return operation.starts_with('i') || is_any({"send", "recv"}) ? Flow::kNoMeeting : Flow::kUnknown;
}

struct Receipt {
  int64_t wait_start;
  int64_t sent;
  int64_t received;
  int32_t receiver;
  int32_t thread;
  int32_t sender;

  auto call() const { return std::tie(wait_start, receiver, thread); }
  bool operator<(const Receipt& other) const { return call() < other.call(); }
};

struct Call {
  int64_t first_start;  // of all the operation's calls, once they are matched
  uint64_t series;
  int64_t sequence;
  int64_t start;
  int64_t end;
  int32_t member;
  uint32_t operation;
  Flow flow;
  bool is_root;
  bool on_gpu;

  auto identity() const { return std::tie(first_start, series, sequence); }
  bool operator<(const Call& other) const { return identity() < other.identity(); }
};

template <class Record, class Key>
void take_group(Sorter<Record>& sorter, Key key, std::vector<Record>& group) {
  group.assign(1, *sorter.front());
  for (sorter.pop(); sorter.front() != nullptr && (sorter.front()->*key)() == (group[0].*key)(); sorter.pop())
    group.push_back(*sorter.front());
}

class Matcher {
 public:
  explicit Matcher(const Members& members) : members_(members) {
    for (const Communicators::Row& row : members.report().rows<Communicators>()) lists_[row.communicator] = row.ranks;
  }

  int64_t run(const std::function<void(const Meeting&)>& visit) {
    read_messages();
    match_collectives();
    // A meeting is held until no other can begin before its last arrival.
    std::multimap<int64_t, Meeting> held;
    while (true) {
      const int64_t message = receipts_.front() != nullptr ? receipts_.front()->wait_start : kNever;
      const int64_t collective = matched_.front() != nullptr ? matched_.front()->first_start : kNever;
      for (; !held.empty() && held.begin()->first <= std::min(message, collective); held.erase(held.begin()))
        visit(held.begin()->second);
      if (message == kNever && collective == kNever) return unmatched_;
      Meeting meeting = message <= collective ? next_receive() : next_collective();
      const Meeting::Part& first = meeting.parts.front();
      const int64_t complete = first.arrival + first.wait_ns;
      held.emplace(meeting.is_collective() && !meeting.by_duration ? meeting.parts[meeting.last].arrival : complete,
                   std::move(meeting));
    }
  }

 private:
  void read_messages() {
    const Report& report = members_.report();
    for (const FrameInfo& info : report.frames(Messages::kTable)) {
      if (info.bounds[Messages::wait_ns].min == kNull) continue;
      const auto frame = report.read(info);
      if (!frame) continue;
      std::vector<Receipt> shapes(frame->shape_count);
      for (size_t shape = 0; shape < shapes.size(); ++shape) {
        shapes[shape].receiver = members_.of_rank(frame->values[Messages::receiver][shape]);
        shapes[shape].sender = members_.of_rank(frame->values[Messages::sender][shape]);
        shapes[shape].thread = static_cast<int32_t>(frame->values[Messages::receive_thread][shape]);
      }
      for (size_t row = 0; row < frame->rows; ++row) {
        Receipt receipt = shapes[frame->shapes[row]];
        receipt.wait_start = frame->values[Messages::wait_ns][row];
        receipt.sent = frame->values[Messages::send_ns][row];
        receipt.received = frame->values[Messages::receive_ns][row];
        const bool is_whole = receipt.wait_start != kNull && receipt.sent != kNull &&
                              receipt.received >= receipt.wait_start &&
                              std::min(receipt.receiver, receipt.sender) != Members::kNone;
        if (is_whole && receipt.sender != receipt.receiver) receipts_.add(receipt);
      }
    }
    receipts_.sort();
  }

  // kNull if it is not known.
  int64_t world_root(const Collectives::Row& row) {
    const auto list = lists_.find(row.communicator);
    if (row.root < 0 || list == lists_.end()) return kNull;
    const auto [entry, is_new] = roots_.try_emplace({row.communicator, row.root}, kNull);
    if (!is_new) return entry->second;
    const std::vector<int64_t> ranks = parse_rank_list(list->second);
    return entry->second = row.root < std::ssize(ranks) ? ranks[row.root] : kNull;
  }

  // Without sequence numbers calls are matched by name and order, if all ranks made as many.
  void read_collectives(int32_t member, Sorter<Call>& calls) {
    std::unordered_map<uint64_t, int64_t> counts;
    members_.visit_collectives(member, [&](const Collectives::Row& row) {
      const bool on_gpu = row.device != kNull;
      Flow flow = flow_of(row.operation);
      if (flow == Flow::kNoMeeting) return;
      const int64_t root = flow == Flow::kFromRoot || flow == Flow::kToRoot ? world_root(row) : 0;
      if (root == kNull) flow = Flow::kUnknown;
      const bool is_numbered = row.communicator != kNull && row.sequence != kNull;
      uint64_t series =
          row.communicator != kNull ? hash_bytes(row.library, row.communicator) : hash_bytes(row.group_name);
      series = hash_bytes(is_numbered ? "" : row.operation, series + (on_gpu ? 1 : 0)) | 1;
      calls.add({0, series, is_numbered ? row.sequence : counts[series]++, row.start_ns, row.end_ns, member,
                 operations_.intern(row.operation), flow, root == members_[member].rank, on_gpu});
    });
    for (const auto& [series, count] : counts) {
      if (calls_in_series_.try_emplace(series, count).first->second != count) uneven_.insert(series);
    }
  }

  void match_collectives() {
    Sorter<Call> calls(kSorterBytes);
    for (int32_t member = 0; member < members_.size(); ++member) read_collectives(member, calls);
    calls.sort();
    while (calls.front() != nullptr) {
      take_group(calls, &Call::identity, group_);
      if (group_.size() < 2) continue;
      const auto differs = [&](const Call& call) { return call.operation != group_[0].operation; };
      if (uneven_.contains(group_[0].series) || std::ranges::any_of(group_, differs) ||
          std::ranges::adjacent_find(group_, {}, &Call::member) != group_.end()) {
        unmatched_ += std::ssize(group_);
        continue;
      }
      const int64_t first_start = std::ranges::min(group_, {}, &Call::start).start;
      for (Call call : group_) {
        call.first_start = first_start;
        matched_.add(call);
      }
    }
    matched_.sort();
  }

  Meeting next_receive() {
    take_group(receipts_, &Receipt::call, call_);
    Meeting meeting{.last = 1};
    meeting.parts.reserve(call_.size() + 1);
    meeting.parts.push_back({call_[0].receiver, false, true, call_[0].wait_start});
    for (const Receipt& receipt : call_) {
      Meeting::Part& receiver = meeting.parts.front();
      receiver.wait_ns = std::max(receiver.wait_ns, std::min(receipt.sent, receipt.received) - receipt.wait_start);
      meeting.parts.push_back({receipt.sender, true, false, receipt.sent});
      if (receipt.sent > meeting.parts[meeting.last].arrival) meeting.last = meeting.parts.size() - 1;
    }
    return meeting;
  }

  Meeting next_collective() {
    take_group(matched_, &Call::identity, group_);
    const Call& any = group_.front();
    const auto duration = [](const Call& call) { return call.end - call.start; };
    auto last = std::ranges::max_element(group_, {}, &Call::start);
    const bool clocks_differ =
        any.flow == Flow::kAllToAll && std::ranges::min(group_, {}, &Call::end).end < last->start;
    Meeting meeting{operations_.at(any.operation), any.series, any.on_gpu, any.on_gpu || clocks_differ};
    const auto root = std::ranges::find(group_, true, &Call::is_root);
    const Flow flow = meeting.by_duration ? Flow::kAllToAll : root == group_.end() ? Flow::kUnknown : any.flow;
    if (flow == Flow::kFromRoot) last = root;
    if (meeting.by_duration) last = std::ranges::min_element(group_, {}, duration);
    meeting.last = last - group_.begin();
    for (const Call& call : group_) {
      Meeting::Part part{call.member, flow != Flow::kFromRoot || call.is_root, true, call.start};
      if (flow == Flow::kFromRoot) part.takes = !call.is_root;
      if (flow == Flow::kToRoot) part.takes = call.is_root;
      if (flow == Flow::kUnknown) part.takes = call.end >= last->start;
      const int64_t wait = meeting.by_duration ? duration(call) - duration(*last) : last->start - call.start;
      if (part.takes) part.wait_ns = std::clamp<int64_t>(wait, 0, duration(call));
      meeting.parts.push_back(part);
    }
    return meeting;
  }

  const Members& members_;
  std::unordered_map<int64_t, std::string_view> lists_;  // of ranks, by communicator
  std::map<std::pair<int64_t, int64_t>, int64_t> roots_;
  Interner operations_;
  std::unordered_map<uint64_t, int64_t> calls_in_series_;
  std::unordered_set<uint64_t> uneven_;
  Sorter<Receipt> receipts_{kSorterBytes};
  Sorter<Call> matched_{kSorterBytes};
  std::vector<Receipt> call_;
  std::vector<Call> group_;
  int64_t unmatched_ = 0;
};

}  // namespace

int64_t visit_meetings(const Members& members, const std::function<void(const Meeting&)>& visit) {
  return members.size() < 2 ? 0 : Matcher(members).run(visit);
}

}  // namespace warpglass::analysis::ranks
