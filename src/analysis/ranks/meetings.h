// Where ranks meet: a collective operation, a call that receives messages together with their sends, and any other call
// that turned out to be held up by a rank.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/ranks/hang.h"
#include "analysis/ranks/members.h"

namespace warpglass::analysis::ranks {

enum class WaitKind : uint8_t { kLateSender, kLateReceiver, kNoProgress, kCollective, kHang };
constexpr size_t kWaitKinds = 5;

struct Meeting {
  struct Part {
    int64_t paused_ns() const { return wait_ns / 100 * paused_percent; }

    int32_t member;
    bool gives;  // others cannot go on before it has arrived
    bool takes;  // it cannot go on before those have
    int64_t arrival;
    int64_t wait_ns = 0;
    int32_t thread = 0;
    uint8_t paused_percent = 0;  // of the wait: between polls, where the rank may have worked
  };

  bool is_collective() const { return series != 0; }

  WaitKind kind = WaitKind::kCollective;
  std::string_view operation;  // empty for messages; it lasts for the visit
  uint64_t series = 0;         // the same for all collectives of one communicator
  bool on_gpu = false;
  // The waits are from the parts' durations, as if all had ended together, so the ranks' clocks need not agree.
  bool by_duration = false;
  bool follows_up = false;  // on a collective, for ranks that stayed in it until one more had come
  // Of a collective that lets some ranks go on before others have come: when the first could.
  std::optional<int64_t> first_leaves;
  size_t last = 0;  // the part that the others waited for
  std::vector<Part> parts;
};

struct MeetingFaults {
  int64_t unmatched = 0;  // calls of collectives
  Hang hang;
};

// In the order in which the last part arrived, and in bounded memory. No two waits of a thread overlap.
MeetingFaults visit_meetings(const Members& members, const std::function<void(const Meeting&)>& visit);

}  // namespace warpglass::analysis::ranks
