#include "analysis/ranks/waits.h"

#include <algorithm>
#include <array>

#include "report/format.h"

namespace warpglass::analysis::ranks {
namespace {

// Of a rank's latest waits, so many can explain why it is late.
constexpr size_t kRemembered = 32;

struct Cause {
  int32_t member = Members::kNone;
  int64_t ns = 0;
};

class History {
 public:
  void add(Span wait, int32_t cause) { waits_[count_++ % kRemembered] = {wait, cause}; }

  // How long the rank waited in that time, and for whom most.
  Cause within(Span span) const {
    Cause all;
    int64_t longest = 0;
    for (size_t back = 1; back <= std::min(count_, kRemembered); ++back) {
      const auto& [wait, cause] = waits_[(count_ - back) % kRemembered];
      if (wait.end <= span.start) break;
      const int64_t ns = std::min(wait.end, span.end) - std::max(wait.start, span.start);
      if (ns <= 0) continue;
      all.ns = std::min(all.ns + ns, report::kMaxTime);
      if (ns > longest) std::tie(longest, all.member) = std::pair(ns, cause);
    }
    return all;
  }

 private:
  std::array<std::pair<Span, int32_t>, kRemembered> waits_{};
  size_t count_ = 0;
};

class Judge {
 public:
  explicit Judge(const Scope& scope)
      : scope_(scope), histories_(scope.members.size()), all_in_step_(scope.members.size(), kNull) {
    result_.ranks.resize(scope.members.size());
  }

  void hear(const Meeting& meeting) {
    const Meeting::Part& last = meeting.parts[meeting.last];
    if (std::ranges::any_of(meeting.parts, [](const Meeting::Part& part) { return part.wait_ns > 0; })) {
      const int64_t since = std::max(all_in_step_[last.member], in_step(meeting, last));
      const Cause earlier =
          meeting.kind == WaitKind::kHang ? Cause() : histories_[last.member].within({since, last.arrival});
      for (const Meeting::Part& part : meeting.parts) {
        if (part.wait_ns > 0) share_out(meeting, part, earlier);
      }
    }
    const auto goes_on_with_all = [](const Meeting::Part& part) { return part.gives && part.takes; };
    const bool joins_all =
        std::ssize(meeting.parts) == scope_.members.size() && std::ranges::all_of(meeting.parts, goes_on_with_all);
    for (const Meeting::Part& part : meeting.parts) {
      if (!part.gives && (!meeting.is_collective() || meeting.follows_up)) continue;
      int64_t& time = joins_all ? all_in_step_[part.member] : in_step(meeting, part);
      // Waiting that goes on after another rank has left, as a gather's root does, makes the rank late for what
      // follows.
      time = std::max(time, meeting.first_leaves.value_or(part.arrival + part.wait_ns));
    }
  }

  Waits take() { return std::move(result_); }

 private:
  // When the part's rank last dealt with the same partners. Its waits before that cannot be why it is late now.
  int64_t& in_step(const Meeting& meeting, const Meeting::Part& part) {
    const auto [low, high] = std::minmax(meeting.parts.front().member, part.member);
    const uint64_t key = meeting.is_collective() ? meeting.series + 2 * static_cast<uint64_t>(part.member)
                                                 : (static_cast<uint64_t>(low) << 32 | high) << 1;
    return in_step_.try_emplace(key, kNull).first->second;
  }

  void share_out(const Meeting& meeting, const Meeting::Part& part, Cause earlier) {
    const int32_t last = meeting.parts[meeting.last].member;
    const Span wait{part.arrival, part.arrival + part.wait_ns};
    const int64_t passed_on = earlier.member == part.member ? 0 : std::min(earlier.ns, part.wait_ns);
    histories_[part.member].add(wait, passed_on > part.wait_ns / 2 ? earlier.member : last);

    const int64_t counted = scope_.time.part_of(wait.start, wait.end);
    if (counted == 0 || !scope_.is_chosen[part.member]) return;
    const auto kind = static_cast<size_t>(meeting.kind);
    result_.ranks[part.member].ns[kind] += counted;
    result_.paused_ns += std::min(part.paused_ns(), counted);
    auto& operations = result_.blame[kind];
    auto found = operations.find(meeting.operation);
    if (found == operations.end()) found = operations.try_emplace(std::string(meeting.operation)).first;
    const Total indirect = Total{counted} * passed_on / part.wait_ns;
    blame(found->second, earlier.member, indirect, false);
    blame(found->second, last, counted - indirect, true);
  }

  void blame(std::map<int32_t, Waits::Blame>& all, int32_t member, Total ns, bool is_direct) {
    if (ns == 0) return;
    Waits::Blame& own = all[member];
    ++own.count;
    own.ns += ns;
    if (is_direct) own.direct_ns += ns;
    result_.ranks[member].caused_ns += ns;
  }

  const Scope& scope_;
  std::vector<History> histories_;    // by member
  std::vector<int64_t> all_in_step_;  // by member: when it left the last collective of all ranks
  std::unordered_map<uint64_t, int64_t> in_step_;
  Waits result_;
};

}  // namespace

Waits find_waits(const Scope& scope) {
  Judge judge(scope);
  MeetingFaults faults = visit_meetings(scope.members, [&](const Meeting& meeting) { judge.hear(meeting); });
  Waits waits = judge.take();
  waits.faults = std::move(faults);
  return waits;
}

}  // namespace warpglass::analysis::ranks
