#include "report/job/pairing.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "base/hash.h"
#include "report/job/jobs.h"
#include "report/job_tables.h"

namespace warpglass::report {
namespace {

// The sides of one kind that wait in a channel, by sequence. Usually they come and go in that order.
class Waiting {
 public:
  void add(int64_t sequence, const MessageSide& side) {
    const bool last = entries_.empty() || entries_.back().sequence <= sequence;
    const auto place = last ? entries_.end() : std::ranges::upper_bound(live(), sequence, {}, &Entry::sequence);
    entries_.insert(place, {sequence, side});
  }

  // A sequence repeats only where jobs cannot be told apart; the one that came first is taken.
  std::optional<MessageSide> take(int64_t sequence) {
    auto found = live().begin();
    if (found != entries_.end() && found->sequence != sequence)
      found = std::ranges::lower_bound(live(), sequence, {}, &Entry::sequence);
    while (found != entries_.end() && found->sequence == sequence && is_taken(*found)) ++found;
    if (found == entries_.end() || found->sequence != sequence) return std::nullopt;
    const MessageSide side = std::exchange(found->side, {});
    while (first_ < entries_.size() && is_taken(entries_[first_])) ++first_;
    if (2 * ++taken_ > entries_.size()) {
      std::erase_if(entries_, is_taken);
      first_ = taken_ = 0;
    }
    return side;
  }

  bool empty() const { return taken_ == entries_.size(); }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : entries_) {
      if (!is_taken(entry)) visit(entry.side);
    }
  }

 private:
  struct Entry {
    int64_t sequence;
    MessageSide side;
  };
  static bool is_taken(const Entry& entry) { return entry.side.start_ns == kNull; }
  std::ranges::subrange<std::vector<Entry>::iterator> live() {
    return {entries_.begin() + static_cast<ptrdiff_t>(first_), entries_.end()};
  }

  std::vector<Entry> entries_;
  size_t first_ = 0;  // those before it are taken
  size_t taken_ = 0;
};

struct Channel {
  Waiting sends;
  Waiting receives;
};

struct EnvelopeHash {
  size_t operator()(const Envelope& envelope) const {
    return hash_bytes({reinterpret_cast<const char*>(&envelope), sizeof envelope});
  }
};
using Channels = std::unordered_map<Envelope, Channel, EnvelopeHash>;

template <class T>
void pair_frame(const Frame& frame, size_t file, const Jobs& jobs, Channels& channels, const VisitMessage& visit) {
  const auto envelope_of = [&](size_t shape) {
    const auto at = [&](size_t position) { return frame.values[position][shape]; };
    const int64_t job = jobs.of(at(T::process));  // unknown only if a file has lost its definitions
    return Envelope{job != kNull ? job : at(T::job), at(T::sender), at(T::receiver), at(T::communicator), at(T::tag)};
  };
  std::vector<Channels::value_type*> by_shape(frame.shape_count);
  for (size_t shape = 0; shape < by_shape.size(); ++shape)
    by_shape[shape] = &*channels.try_emplace(envelope_of(shape)).first;

  for (size_t row = 0; row < frame.rows; ++row) {
    const auto at = [&](size_t position) { return frame.column(position)[row]; };
    auto& [envelope, channel] = *by_shape[frame.shapes[row]];
    MessageSide side{at(T::start_ns), kNull, at(T::thread), at(T::bytes), file};
    if constexpr (std::is_same_v<T, Sends>) {
      const auto receive = channel.receives.take(at(T::sequence));
      receive ? visit(envelope, side, *receive) : channel.sends.add(at(T::sequence), side);
    } else {
      side.end_ns = at(T::end_ns);
      const auto send = channel.sends.take(at(T::sequence));
      send ? visit(envelope, *send, side) : channel.receives.add(at(T::sequence), side);
    }
  }

  for (size_t shape = 0; shape < by_shape.size(); ++shape) {
    const auto found = channels.find(envelope_of(shape));
    if (found != channels.end() && found->second.sends.empty() && found->second.receives.empty()) channels.erase(found);
  }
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
  const Jobs jobs(report);
  Channels channels;
  for (const FrameInfo* info : frames_by_start(report, {&Sends::kTable, &Receives::kTable})) {
    const std::shared_ptr<const Frame> frame = report.read(*info);
    const auto pair = info->table->id == Sends::kTable.id ? pair_frame<Sends> : pair_frame<Receives>;
    if (frame) pair(*frame, info->file, jobs, channels, visit);
  }
  for (const auto& entry : channels) {
    entry.second.sends.for_each([&](const MessageSide& send) { visit(entry.first, send, {}); });
    entry.second.receives.for_each([&](const MessageSide& receive) { visit(entry.first, {}, receive); });
  }
}

}  // namespace warpglass::report
