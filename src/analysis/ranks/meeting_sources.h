// The two sources that visit_meetings() merges. Each gives its meetings in the order in which they begin.
#pragma once

#include <limits>
#include <unordered_set>

#include "analysis/ranks/calls.h"
#include "analysis/ranks/meetings.h"
#include "base/sorter.h"
#include "report/interner.h"

namespace warpglass::analysis::ranks {

constexpr int64_t kNoMoreMeetings = std::numeric_limits<int64_t>::max();
constexpr size_t kMeetingSorterBytes = size_t{32} << 20;

using AddMeeting = std::function<void(Meeting&&)>;

// Whether a partner's absence from MPI explains most of a call.
inline bool ends_soon_after(Span call, Span absence) {
  return call.end >= absence.end && absence.end - std::max(absence.start, call.start) > call.end - absence.end;
}

template <class Record, class Key>
void take_group(Sorter<Record>& sorter, Key key, std::vector<Record>& group) {
  group.assign(1, *sorter.front());
  for (sorter.pop(); sorter.front() != nullptr && (sorter.front()->*key)() == (group[0].*key)(); sorter.pop())
    group.push_back(*sorter.front());
}

class MessageMeetings {
 public:
  MessageMeetings(const Members& members, const Calls& calls);

  int64_t next_start() const { return needs_.front() != nullptr ? needs_.front()->start : kNoMoreMeetings; }
  void take_next(const AddMeeting& add);

 private:
  // A call of `member` could not end before `partner` had arrived.
  struct Need {
    int64_t start;  // of the call, or of its loop
    int64_t arrival;
    int64_t bound;  // for a late sender, the call's end; otherwise, since when the partner was missed
    int32_t member;
    int32_t thread;
    int32_t partner;
    WaitKind kind;

    auto call() const { return std::tie(start, member, thread); }
    bool operator<(const Need& other) const { return call() < other.call(); }
  };
  struct Message;

  void add_for_receiver(const Message& message, int64_t start);
  void add_for_sender(const Message& message, int64_t receiver_start);
  void add_if_long(const Need& need);

  const Calls& calls_;
  Sorter<Need> needs_{kMeetingSorterBytes};
  std::vector<Need> group_;
};

class CollectiveMeetings {
 public:
  explicit CollectiveMeetings(const Members& members);

  // For a report without a table of them.
  void add_joint_call(int32_t member, int32_t thread, std::string_view name, Span span);
  // Ends adding. Returns how many calls could not be matched.
  int64_t match();

  int64_t next_start() const { return matched_.front() != nullptr ? matched_.front()->first_start : kNoMoreMeetings; }
  void take_next(const Calls& calls, const AddMeeting& add);

  enum class Flow : uint8_t { kUnknown, kAllToAll, kFromRoot, kToRoot };

 private:
  struct Call {
    int64_t first_start;  // of all the operation's calls, once they are matched
    uint64_t series;
    int64_t sequence;
    int64_t start;
    int64_t end;
    int32_t member;
    int32_t thread;
    uint32_t operation;
    Flow flow;
    bool is_root;
    bool on_gpu;
    bool blocks;

    auto identity() const { return std::tie(first_start, series, sequence); }
    bool operator<(const Call& other) const { return identity() < other.identity(); }
  };

  int64_t world_root(const report::Collectives::Row& row);
  void read_collectives(int32_t member);
  void read_joint_calls();
  Call joint_call(int32_t member, int32_t thread, std::string_view name, Span span);
  int64_t next_in_series(int32_t member, uint64_t series);
  void end_counting();

  Meeting blank_meeting() const;
  Meeting follow_up(int32_t member, int64_t arrival) const;
  std::vector<Meeting> follow_ups(const Meeting& meeting) const;
  void add_blocking(const AddMeeting& add) const;
  void add_non_blocking(const Calls& calls, const AddMeeting& add) const;
  void add_lack_of_progress(const Calls& calls, std::span<const Hold* const> holds, int64_t begun,
                            const AddMeeting& add) const;

  const Members& members_;
  std::unordered_map<int64_t, std::string_view> lists_;  // of ranks, by communicator
  std::map<std::pair<int64_t, int64_t>, int64_t> roots_;
  report::Interner operations_;
  int32_t counted_member_ = Members::kNone;
  std::unordered_map<uint64_t, int64_t> counts_;  // of that member, by series
  std::unordered_map<uint64_t, int64_t> calls_in_series_;
  std::unordered_set<uint64_t> uneven_;
  Sorter<Call> unsorted_{kMeetingSorterBytes};
  Sorter<Call> matched_{kMeetingSorterBytes};
  std::vector<Call> group_;
};

}  // namespace warpglass::analysis::ranks
