#include "analysis/ranks/meetings.h"

#include <algorithm>

#include "analysis/ranks/meeting_sources.h"

namespace warpglass::analysis::ranks {
namespace {

// One call may wait for several things. Each instant of it goes to the first of them that was still to come.
class WaitTrimmer {
 public:
  WaitTrimmer(const Members& members, const Calls& calls) : calls_(calls), latest_(members.size()) {}

  void trim(Meeting& meeting) {
    for (Meeting::Part& part : meeting.parts) {
      if (part.wait_ns == 0 || meeting.by_duration) continue;
      const int64_t end = part.arrival + part.wait_ns;
      Span& before = latest_[part.member].try_emplace(part.thread, Span{kNull, kNull}).first->second;
      if (part.arrival < before.end && end > before.start) {
        part.wait_ns = std::max<int64_t>(end - before.end, 0);
        if (!part.gives) part.arrival = end - part.wait_ns;
        before = before.joined({part.arrival, end});
      } else {
        before = {part.arrival, end};
      }
      if (!calls_.any_polls_or_probes()) continue;
      if (const Hold* hold = calls_.at(part.member, part.thread, part.arrival))
        part.paused_percent = hold->paused_percent;
    }
  }

 private:
  const Calls& calls_;
  std::vector<std::map<int32_t, Span>> latest_;  // by member and thread
};

int64_t last_arrival(const Meeting& meeting) {
  const Meeting::Part& first = meeting.parts.front();
  return meeting.is_collective() && !meeting.by_duration ? meeting.parts[meeting.last].arrival
                                                         : first.arrival + first.wait_ns;
}

// One for each call that ranks hang in.
std::vector<Meeting> meetings_of(const Hang& hang, const Calls& calls) {
  std::vector<Meeting> meetings;
  if (hang.absent.empty()) return meetings;
  const int32_t blamed = hang.absent.front();
  for (const int32_t member : hang.waiting) {
    const Ending& own = calls.ending(member);
    auto meeting = std::ranges::find(meetings, own.call, &Meeting::operation);
    if (meeting == meetings.end()) {
      meeting = meetings.insert(
          meeting,
          {.kind = WaitKind::kHang, .operation = own.call, .series = 1, .parts = {{blamed, true, false, kNull}}});
    }
    meeting->parts.front().arrival = std::max(meeting->parts.front().arrival, own.span.end);
    meeting->parts.push_back({member, false, true, own.span.start, own.span.end - own.span.start, own.thread});
  }
  return meetings;
}

}  // namespace

MeetingFaults visit_meetings(const Members& members, const std::function<void(const Meeting&)>& visit) {
  if (members.size() < 2) return {};
  CollectiveMeetings collectives(members);
  const Calls calls(members, std::bind_front(&CollectiveMeetings::add_joint_call, &collectives));
  MeetingFaults faults{collectives.match(), find_hang(members, calls)};
  MessageMeetings messages(members, calls);
  WaitTrimmer trimmer(members, calls);
  const auto pass_on = [&](Meeting& meeting) {
    trimmer.trim(meeting);
    visit(meeting);
  };

  // A meeting is held until no other can begin before its last arrival.
  std::multimap<int64_t, Meeting> held;
  const AddMeeting hold = [&](Meeting&& meeting) {
    const int64_t time = last_arrival(meeting);
    held.emplace(time, std::move(meeting));
  };
  while (true) {
    const int64_t next = std::min(messages.next_start(), collectives.next_start());
    for (; !held.empty() && held.begin()->first <= next; held.erase(held.begin())) pass_on(held.begin()->second);
    if (next == kNoMoreMeetings) break;
    next == messages.next_start() ? messages.take_next(hold) : collectives.take_next(calls, hold);
  }
  for (Meeting& meeting : meetings_of(faults.hang, calls)) pass_on(meeting);
  return faults;
}

}  // namespace warpglass::analysis::ranks
