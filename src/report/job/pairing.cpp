#include "report/job/pairing.h"

#include <algorithm>
#include <unordered_map>

#include "base/hash.h"
#include "report/job_tables.h"

namespace warpglass::report {
namespace {

struct EnvelopeHash {
  size_t operator()(const Envelope& envelope) const {
    return hash_bytes({reinterpret_cast<const char*>(&envelope), sizeof envelope});
  }
};
using Waiting = std::unordered_multimap<Envelope, MessageSide, EnvelopeHash>;

template <class T, class Visit>
void for_each_side(const Frame& frame, size_t file, Visit visit) {
  for (size_t row = 0; row < frame.rows; ++row) {
    const auto at = [&](size_t position) { return frame.column(position)[row]; };
    MessageSide side{at(T::start_ns), kNull, at(T::thread), at(T::bytes), file};
    if constexpr (requires { T::end_ns; }) side.end_ns = at(T::end_ns);
    visit(Envelope{at(T::job), at(T::sender), at(T::receiver), at(T::communicator), at(T::tag), at(T::sequence)}, side);
  }
}

// Envelopes repeat only where jobs cannot be told apart, or a rank had too many to number.
std::optional<MessageSide> take(Waiting& waiting, const Envelope& envelope) {
  const auto found = waiting.find(envelope);
  if (found == waiting.end()) return std::nullopt;
  constexpr int kMostCompared = 64;
  auto earliest = found;
  auto next = std::next(found);
  for (int i = 0; i < kMostCompared && next != waiting.end() && next->first == envelope; ++i, ++next) {
    if (next->second.start_ns < earliest->second.start_ns) earliest = next;
  }
  return waiting.extract(earliest).mapped();
}

std::vector<std::pair<Envelope, MessageSide>> by_time(const Waiting& waiting) {
  std::vector<std::pair<Envelope, MessageSide>> sides(waiting.begin(), waiting.end());
  std::ranges::sort(sides, {}, [](const auto& side) { return side.second.start_ns; });
  return sides;
}

}  // namespace

std::vector<const FrameInfo*> frames_by_start(const Report& report, std::initializer_list<const Table*> tables) {
  std::vector<const FrameInfo*> frames;
  for (const Table* table : tables) {
    for (const FrameInfo& info : report.frames(*table)) frames.push_back(&info);
  }
  std::ranges::stable_sort(frames, {}, [](const FrameInfo* info) { return info->bounds[0].min; });
  return frames;
}

void for_each_message(const Report& report, const VisitMessage& visit) {
  Waiting sends;
  Waiting receives;
  for (const FrameInfo* info : frames_by_start(report, {&Sends::kTable, &Receives::kTable})) {
    const std::shared_ptr<const Frame> frame = report.read(*info);
    if (!frame) continue;
    if (info->table->id == Sends::kTable.id) {
      for_each_side<Sends>(*frame, info->file, [&](const Envelope& envelope, const MessageSide& send) {
        if (const auto receive = take(receives, envelope)) return visit(envelope, send, *receive);
        sends.emplace(envelope, send);
      });
    } else {
      for_each_side<Receives>(*frame, info->file, [&](const Envelope& envelope, const MessageSide& receive) {
        if (const auto send = take(sends, envelope)) return visit(envelope, *send, receive);
        receives.emplace(envelope, receive);
      });
    }
  }
  for (const auto& [envelope, send] : by_time(sends)) visit(envelope, send, {});
  for (const auto& [envelope, receive] : by_time(receives)) visit(envelope, {}, receive);
}

}  // namespace warpglass::report
