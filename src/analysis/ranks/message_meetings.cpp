#include <algorithm>

#include "analysis/ranks/meeting_sources.h"
#include "report/wait_tables.h"

namespace warpglass::analysis::ranks {
namespace {

using namespace report;

// Libraries send a shorter message whole, so that it needs no more from its sender.
constexpr int64_t kFewestBytesInParts = 4096;

}  // namespace

struct MessageMeetings::Message {
  int32_t sender;
  int32_t receiver;
  int32_t send_thread;
  int32_t receive_thread;
  int64_t bytes;
  int64_t sent;
  Span receive;  // the call that completed it
};

MessageMeetings::MessageMeetings(const Members& members, const Calls& calls) : calls_(calls) {
  const Report& report = members.report();
  for (const FrameInfo& info : report.frames(Messages::kTable)) {
    if (info.bounds[Messages::wait_ns].min == kNull) continue;
    const auto frame = report.read(info);
    if (!frame) continue;
    std::vector<Message> shapes;
    for (size_t shape = 0; shape < frame->shape_count; ++shape) {
      const auto value = [&](size_t column) { return frame->values[column][shape]; };
      shapes.push_back({members.of_rank(value(Messages::sender)), members.of_rank(value(Messages::receiver)),
                        static_cast<int32_t>(value(Messages::send_thread)),
                        static_cast<int32_t>(value(Messages::receive_thread)), value(Messages::bytes)});
    }
    for (size_t row = 0; row < frame->rows; ++row) {
      Message message = shapes[frame->shapes[row]];
      message.sent = frame->values[Messages::send_ns][row];
      message.receive = {frame->values[Messages::wait_ns][row], frame->values[Messages::receive_ns][row]};
      const bool is_whole = message.receive.start != kNull && message.sent != kNull &&
                            message.receive.end >= message.receive.start &&
                            std::min(message.receiver, message.sender) != Members::kNone;
      if (!is_whole || message.sender == message.receiver) continue;
      const Hold* hold = calls.any_polls_or_probes()
                             ? calls.at(message.receiver, message.receive_thread, message.receive.start)
                             : nullptr;
      const int64_t start = hold != nullptr && hold->is_loop() ? hold->start : message.receive.start;
      add_for_receiver(message, start);
      add_for_sender(message, start);
    }
  }
  needs_.sort();
}

void MessageMeetings::add_for_receiver(const Message& message, int64_t start) {
  const auto need = [&](int64_t call_start, int64_t arrival, int64_t bound, WaitKind kind) {
    return Need{call_start, arrival, bound, message.receiver, message.receive_thread, message.sender, kind};
  };
  const int64_t end = message.receive.end;
  needs_.add(need(start, message.sent, end, WaitKind::kLateSender));
  if (calls_.any_polls_or_probes() && message.sent < start) {
    const Hold* probe = calls_.at(message.receiver, message.receive_thread, message.sent);
    if (probe != nullptr && probe->probes())
      needs_.add(need(probe->start, message.sent, probe->end, WaitKind::kLateSender));
  }

  // The rest of a message moves only while its sender is in MPI.
  const int64_t both_there = std::max(start, message.sent);
  if (message.bytes < kFewestBytesInParts || end - both_there < kShortestHoldNs) return;
  const Span away = calls_.absence_before(message.sender, end);
  const Hold* send = calls_.at(message.sender, message.send_thread, message.sent);
  if (send == nullptr && ends_soon_after({both_there, end}, away))
    add_if_long(need(start, away.end, away.start, WaitKind::kNoProgress));
}

void MessageMeetings::add_for_sender(const Message& message, int64_t receiver_start) {
  if (receiver_start - message.sent < kShortestHoldNs) return;
  const Hold* hold = calls_.at(message.sender, message.send_thread, message.sent);
  if (hold == nullptr || hold->kind != Hold::Kind::kSend)
    hold = calls_.completing(message.sender, message.send_thread, message.sent, receiver_start);
  if (hold == nullptr) return;
  Span missed{hold->start, receiver_start};
  if (receiver_start >= hold->end) {  // an earlier call of the receiver's took the message up
    missed = calls_.absence_before(message.receiver, hold->end);
    if (!ends_soon_after({hold->start, hold->end}, missed)) return;
  }
  add_if_long(
      {hold->start, missed.end, missed.start, message.sender, hold->thread, message.receiver, WaitKind::kLateReceiver});
}

void MessageMeetings::add_if_long(const Need& need) {
  if (need.arrival - std::max(need.start, need.bound) >= kShortestHoldNs) needs_.add(need);
}

// A call may well complete sends that never held it up. So its receives explain what they can, and of the other needs
// only the one that explains most of the rest counts.
void MessageMeetings::take_next(const AddMeeting& add) {
  take_group(needs_, &Need::call, group_);
  Meeting receive{.kind = WaitKind::kLateSender, .last = 1};
  receive.parts.reserve(group_.size() + 1);
  receive.parts.push_back({group_[0].member, false, true, group_[0].start, 0, group_[0].thread});
  for (const Need& need : group_) {
    if (need.kind != WaitKind::kLateSender) continue;
    Meeting::Part& own = receive.parts.front();
    own.wait_ns = std::max(own.wait_ns, std::min(need.arrival, need.bound) - need.start);
    receive.parts.push_back({need.partner, true, false, need.arrival});
    if (need.arrival > receive.parts[receive.last].arrival) receive.last = receive.parts.size() - 1;
  }
  const int64_t explained = group_[0].start + receive.parts.front().wait_ns;
  if (receive.parts.size() > 1) add(std::move(receive));

  const auto explains = [&](const Need& need) {
    return need.kind == WaitKind::kLateSender ? 0 : need.arrival - std::max(need.bound, explained);
  };
  const Need& most = *std::ranges::max_element(group_, {}, explains);
  const int64_t ns = explains(most);
  if (ns < kShortestHoldNs) return;
  add({.kind = most.kind,
       .last = 1,
       .parts = {{most.member, false, true, most.arrival - ns, ns, most.thread},
                 {most.partner, true, false, most.arrival}}});
}

}  // namespace warpglass::analysis::ranks
