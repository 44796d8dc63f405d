// Builds the graph. Each edge that held a node back gets the delay that was recorded, and the others a usual one.
#include "analysis/advise/graph.h"

#include <unordered_map>

#include "base/units.h"

namespace warpglass::analysis::advise {
namespace {

// CUPTI's number for the legacy default stream of a process's first context.
constexpr int64_t kFirstDefaultStream = 7;
// How far the GPU's clock may be off, and how soon work starts after what it waited for.
constexpr int64_t kToleranceNs = 10 * kMicrosecond;
// A thread that makes no call for this long, while another does, is taken to wait for that one.
constexpr int64_t kHandoverNs = 50 * kMicrosecond;
// With this much work waiting, or less and a very slow call, the call is taken to have waited for room.
constexpr size_t kFullQueue = 500;
constexpr size_t kLongQueue = 16;
constexpr int64_t kSlowCallNs = 100 * kMicrosecond;
// The driver stages smaller uploads from pageable memory without waiting.
constexpr int64_t kLargestStagedBytes = 64 << 10;
// Of the streams used last, so many are searched for what held work back.
constexpr size_t kMostStreamsSearched = 64;
constexpr size_t kFewStreams = 16;

int64_t usual_lag(Reason reason) { return reason == Reason::kLaunch ? kUsualLaunchNs : kUsualGapNs; }

struct Stream {
  int64_t device;
  bool is_default;
  bool overlaps_default = false;  // so it was made with cudaStreamNonBlocking
  bool unwaited = false;
  std::vector<uint32_t> work;
  size_t finished = 0;           // of `work`, by the last call
  std::vector<uint32_t> awaits;  // what its next work must wait for

  uint32_t last() const { return work.empty() ? 0 : work.back(); }
};

// The items of one correlation, from a sorted list that is asked nearly in order.
template <class Item>
std::span<const Item> with_correlation(std::span<const Item> items, int64_t correlation, size_t& hint) {
  if (correlation == kNull) return {};
  const bool hint_holds = (hint == items.size() || items[hint].correlation >= correlation) &&
                          (hint == 0 || items[hint - 1].correlation < correlation);
  if (!hint_holds) hint = std::ranges::lower_bound(items, correlation, {}, &Item::correlation) - items.begin();
  const size_t first = hint;
  while (hint < items.size() && items[hint].correlation == correlation) ++hint;
  return items.subspan(first, hint - first);
}

class Builder {
 public:
  Builder(const Stretch& stretch, Graph& graph)
      : stretch_(stretch), graph_(graph), nodes_(graph.nodes), stream_by_label_(stretch.labels.size()) {}

  void build() {
    const std::vector<std::span<const Event>> launched = match_work();
    int64_t origin = stretch_.calls.empty() ? Span().end : stretch_.calls.front().start;
    if (!orphans_.empty()) origin = std::min(origin, orphans_.front()->start);
    reserve();
    add_node(origin, origin, 0, 0);
    for (size_t index = 0; index < stretch_.calls.size(); ++index) {
      add_orphans_before(stretch_.calls[index], launched[index]);
      add_call(stretch_.calls[index], launched[index]);
    }
    add_orphans_before({.start = Span().end}, {});
    name_default_stream_edges();
  }

 private:
  struct Suspect {
    uint32_t edge;
    const Stream* other;  // than the default one
    Reason reason;
  };

  void reserve() {
    const size_t events = stretch_.calls.size() + stretch_.work.size() + 1;
    nodes_.reserve(events + events / 8);
    graph_.recorded.durations.reserve(nodes_.capacity());
    graph_.labels.reserve(nodes_.capacity());
    graph_.edges_end.reserve(nodes_.capacity());
    graph_.edges.reserve(2 * events);
    graph_.recorded.lags.reserve(2 * events);
    graph_.work.reserve(stretch_.work.size());
    graph_.calls.reserve(nodes_.capacity() - stretch_.work.size());
  }

  // By call. Work that has no call is an orphan.
  std::vector<std::span<const Event>> match_work() {
    std::vector<std::span<const Event>> launched;
    launched.reserve(stretch_.calls.size());
    std::vector<bool> claimed(stretch_.work.size());
    size_t hint = 0;
    for (const Event& call : stretch_.calls) {
      auto own = with_correlation<Event>(stretch_.work, call.correlation, hint);
      if (!own.empty() && claimed[hint - 1]) own = {};
      for (size_t index = hint - own.size(); index < hint; ++index) claimed[index] = true;
      launched.emplace_back(own.data(), own.size());
    }
    for (size_t index = 0; index < claimed.size(); ++index) {
      if (!claimed[index]) orphans_.push_back(&stretch_.work[index]);
    }
    std::ranges::stable_sort(orphans_, {}, &Event::start);
    return launched;
  }

  // Work that was queued when a trace began may run long after the first calls, but it is ahead of theirs.
  void add_orphans_before(const Event& call, std::span<const Event> work) {
    for (; next_orphan_ < orphans_.size(); ++next_orphan_) {
      const Event& orphan = *orphans_[next_orphan_];
      const bool is_ahead =
          !work.empty() && orphan.start <= work.front().start && orphan.correlation < call.correlation;
      if (orphan.start > call.start && !is_ahead) return;
      add_work(orphan, 0);
    }
  }

  Stream& stream(int64_t device, int64_t id) {
    return streams_.try_emplace({device, id}, Stream{device, id == kFirstDefaultStream}).first->second;
  }
  Stream& stream_of(uint32_t label) {
    Stream*& known = stream_by_label_[label];
    if (known == nullptr) known = &stream(stretch_.labels[label].device, stretch_.labels[label].stream);
    return *known;
  }

  // These write in place: reading back a temporary that was just written field by field stalls the CPU.
  [[gnu::always_inline, gnu::flatten]] void add_edge(uint32_t from, Reason reason, int64_t lag) {
    graph_.edges.emplace_back() = {from, reason};
    graph_.recorded.lags.push_back(static_cast<double>(lag));
  }
  [[gnu::always_inline, gnu::flatten]] uint32_t add_node(int64_t start, int64_t end, uint32_t label, uint32_t partner) {
    nodes_.emplace_back() = {start, end, partner};
    graph_.labels.push_back(label);
    graph_.edges_end.push_back(static_cast<uint32_t>(graph_.edges.size()));
    graph_.recorded.durations.push_back(static_cast<double>(end - start));
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  void add_call(const Event& call, std::span<const Event> work) {
    const Label& label = stretch_.labels[call.label];
    const auto signals = with_correlation<Signal>(stretch_.signals, call.correlation, signal_hint_);
    uint32_t& previous = last_call_of(label.thread);
    if (previous != 0 && call.start < nodes_[previous].end && call.end <= nodes_[previous].end) {  // inside that call
      for (const Event& each : work) add_work(each, previous);
      follow_signals(label, signals);
      return;
    }

    const bool handed_over = previous == 0 || (call.start - nodes_[previous].end > kHandoverNs &&
                                               nodes_[latest_call_].end > nodes_[previous].end);
    const uint32_t before = handed_over && nodes_[latest_call_].end <= call.start ? latest_call_ : previous;
    add_edge(before, Reason::kOrder, call.start - nodes_[before].end);
    if (before != previous && previous != 0) add_edge(previous, Reason::kOrder, 0);

    const bool blocks = work.size() == 1 && blocks_on(call, work.front());
    int64_t start = call.start;
    if (label.kind == Kind::kSync || label.kind == Kind::kFree) {
      start = wait_for(awaited(signals, call.end), call);
    } else if (!blocks) {
      start = wait_for_room(call, work.empty() ? latest_stream_ : &stream_of(work.front().label));
    }
    const auto next = static_cast<uint32_t>(nodes_.size() + 1);
    previous = add_node(start, blocks ? start : call.end, call.label, work.empty() ? 0 : next);
    graph_.calls.push_back(previous);
    for (const Event& each : work) add_work(each, previous);
    if (label.synchronous && !work.empty() && !label.name.ends_with("_ptds")) latest_stream_->is_default = true;
    if (blocks) {
      add_edge(previous, Reason::kOrder, 0);
      previous = add_node(wait_for({&next, 1}, call), call.end, call.label, 0);
      graph_.calls.push_back(previous);
    }
    follow_signals(label, signals);
    latest_call_ = previous;
  }

  uint32_t& last_call_of(int64_t thread) {
    if (last_call_ == nullptr || thread != thread_) last_call_ = &last_calls_[thread_ = thread];
    return *last_call_;
  }

  bool blocks_on(const Event& call, const Event& work) const {
    const Label& copy = stretch_.labels[work.label];
    const bool may_block = stretch_.labels[call.label].synchronous ||
                           (copy.pageable && (copy.to_host || copy.bytes > kLargestStagedBytes));
    return copy.crosses_bus() && !copy.in_graph && may_block && call.end > work.start;
  }

  // Adds the edges, and returns when the wait was over.
  int64_t wait_for(std::span<const uint32_t> awaited, const Event& call) {
    int64_t over = call.start;
    for (const uint32_t node : awaited) {
      add_edge(node, Reason::kWait, std::min<int64_t>(0, call.end - nodes_[node].end));
      over = std::max(over, std::min(nodes_[node].end, call.end));
    }
    return over;
  }

  // Where a trace does not say what a call waited for, it is all the work that had ended when it returned.
  std::vector<uint32_t> awaited(std::span<const Signal> signals, int64_t returned) {
    for (const Signal& signal : signals) {
      if (signal.kind == Signal::kWaitForStream && signal.stream != kNull) {
        std::vector<uint32_t> tail = tail_of(stream(signal.device, signal.stream));
        if (!tail.empty() && !stream(signal.device, signal.stream).is_default) return tail;
      } else if (const auto* recorded = signal.kind == Signal::kWaitForEvent ? event_of(signal) : nullptr) {
        return *recorded;
      }
    }
    const bool for_event = !signals.empty() && signals.front().kind == Signal::kWaitForEvent;
    // With few streams each wait gets all its edges, so that cutting one wait does not undo the next.
    const bool keeps_all = unwaited_.size() <= kFewStreams;
    std::vector<uint32_t> ended;
    std::erase_if(unwaited_, [&](Stream* each) {
      const bool done = nodes_[each->last()].end <= returned + kToleranceNs;
      const uint32_t node = done ? each->last() : for_event ? last_ended(*each, returned) : 0;
      if (node != 0) ended.push_back(node);
      each->unwaited = !done || keeps_all;
      return !each->unwaited;
    });
    return ended;
  }

  int64_t wait_for_room(const Event& call, Stream* queue) {
    if (queue == nullptr) return call.start;
    while (queue->finished < queue->work.size() && nodes_[queue->work[queue->finished]].end <= call.end)
      ++queue->finished;
    const size_t waiting = queue->work.size() - queue->finished;
    const int64_t taken = call.end - call.start;
    if (waiting < kLongQueue)
      usual_call_ns_ += (std::min(taken, 4 * usual_call_ns_ + kMicrosecond) - usual_call_ns_) / 16;
    const bool full = waiting >= kFullQueue || (waiting >= kLongQueue && taken > kSlowCallNs);
    if (!full || taken <= usual_call_ns_ || queue->finished == 0) return call.start;
    const uint32_t freed = queue->work[queue->finished - 1];
    if (nodes_[freed].end <= call.start) return call.start;
    add_edge(freed, Reason::kFullQueue, call.end - usual_call_ns_ - nodes_[freed].end);
    return call.end - usual_call_ns_;
  }

  // What an event that is recorded in the stream now stands for.
  static std::vector<uint32_t> tail_of(const Stream& stream) {
    std::vector<uint32_t> tail = stream.awaits;
    if (stream.last() != 0) tail.push_back(stream.last());
    return tail;
  }

  const std::vector<uint32_t>* event_of(const Signal& signal) const {
    const auto& known = signal.event_record != kNull ? by_record_ : by_event_;
    const auto found = known.find(signal.event_record != kNull ? signal.event_record : signal.event);
    return found == known.end() ? nullptr : &found->second;
  }

  void follow_signals(const Label& call, std::span<const Signal> signals) {
    if (call.kind == Kind::kStreamWait && signals.empty()) has_unknown_waits_ = true;
    for (const Signal& signal : signals) {
      if (signal.kind == Signal::kRecord && signal.stream != kNull) {
        (signal.event_record != kNull ? by_record_[signal.event_record] : by_event_[signal.event]) =
            tail_of(stream(signal.device, signal.stream));
      } else if (signal.kind == Signal::kStreamWaits) {
        const std::vector<uint32_t>* recorded = event_of(signal);
        if (recorded == nullptr) has_unknown_waits_ = true;
        if (recorded != nullptr) await(stream(signal.device, signal.stream), *recorded);
      }
    }
  }

  // Only the latest of each stream is kept, so that streams which never work cannot pile them up.
  void await(Stream& waiting, std::span<const uint32_t> awaited) {
    for (const uint32_t node : awaited) {
      const auto same = std::ranges::find(waiting.awaits, &stream_of(graph_.labels[node]),
                                          [&](uint32_t other) { return &stream_of(graph_.labels[other]); });
      if (same != waiting.awaits.end()) {
        *same = std::max(*same, node);
      } else if (waiting.awaits.size() < kMostStreamsSearched) {
        waiting.awaits.push_back(node);
      }
    }
  }

  void add_work(const Event& work, uint32_t call) {
    Stream& own = stream_of(work.label);
    const auto depend = [&](uint32_t from, Reason reason) {
      add_edge(from, reason, std::min(usual_lag(reason), work.start - nodes_[from].end));
    };
    const size_t first = graph_.edges.size();
    if (call != 0 || own.last() == 0) depend(call, Reason::kLaunch);
    if (own.last() != 0) depend(own.last(), Reason::kOrder);
    for (const uint32_t node : own.awaits) depend(node, Reason::kEvent);
    own.awaits.clear();

    size_t last = first;
    const auto end_of = [&](size_t edge) { return nodes_[graph_.edges[edge].from].end; };
    const auto ready_after = [&](size_t edge) { return end_of(edge) + usual_lag(graph_.edges[edge].reason); };
    for (size_t edge = first + 1; edge < graph_.edges.size(); ++edge) {
      if (ready_after(edge) > ready_after(last)) last = edge;
    }
    if (const uint32_t cause = hidden_cause(work, own, end_of(last)); cause != 0) {
      last = graph_.edges.size();
      depend(cause, Reason::kInferred);
      const Stream& other = stream_of(graph_.labels[cause]);
      if (own.is_default != other.is_default && !stretch_.labels[work.label].in_graph)
        suspects_.push_back({static_cast<uint32_t>(last), own.is_default ? &other : &own,
                             own.is_default ? Reason::kDefaultWaits : Reason::kWaitsForDefault});
    }
    graph_.recorded.lags[last] = static_cast<double>(work.start - end_of(last));

    const uint32_t node = add_node(work.start, work.end, work.label, call);
    graph_.work.push_back(node);
    own.work.push_back(node);
    if (!own.unwaited) unwaited_.push_back(&own);
    own.unwaited = true;
    latest_stream_ = &own;
  }

  // 0 if none had.
  uint32_t last_ended(const Stream& stream, int64_t time) const {
    const auto later = std::ranges::upper_bound(stream.work, time, {}, [&](uint32_t node) { return nodes_[node].end; });
    return later == stream.work.begin() ? 0 : *std::prev(later);
  }

  // Work in another stream whose end this work waited for, though no call says so; or 0. It also notes overlaps.
  uint32_t hidden_cause(const Event& work, Stream& own, int64_t ready) {
    uint32_t cause = 0;
    for (Stream* other : unwaited_ | std::views::reverse | std::views::take(kMostStreamsSearched)) {
      if (other == &own || other->device != own.device || nodes_[other->last()].end <= ready) continue;
      const auto later =
          std::ranges::upper_bound(other->work, work.start, {}, [&](uint32_t node) { return nodes_[node].end; });
      if (later != other->work.end() && nodes_[*later].start < work.end && own.is_default != other->is_default)
        (own.is_default ? *other : own).overlaps_default = true;
      const uint32_t ended = later == other->work.begin() ? 0 : *std::prev(later);
      const bool explains =
          nodes_[ended].end > ready + kUsualLaunchNs && nodes_[ended].end + kToleranceNs >= work.start;
      if (ended != 0 && explains && (cause == 0 || nodes_[ended].end > nodes_[cause].end)) cause = ended;
    }
    return cause;
  }

  void name_default_stream_edges() {
    if (has_unknown_waits_) return;  // any of them may be an event's
    for (const Suspect& suspect : suspects_) {
      if (!suspect.other->overlaps_default) graph_.edges[suspect.edge].reason = suspect.reason;
    }
  }

  const Stretch& stretch_;
  Graph& graph_;
  std::vector<Node>& nodes_;

  std::vector<const Event*> orphans_;  // by start
  size_t next_orphan_ = 0;
  size_t signal_hint_ = 0;

  std::unordered_map<int64_t, uint32_t> last_calls_;  // by thread
  uint32_t* last_call_ = nullptr;                     // that of `thread_`
  int64_t thread_ = kNull;
  uint32_t latest_call_ = 0;
  int64_t usual_call_ns_ = 5 * kMicrosecond;

  std::map<std::pair<int64_t, int64_t>, Stream> streams_;  // by device and id
  std::vector<Stream*> stream_by_label_;
  std::vector<Stream*> unwaited_;  // those with work that the host may yet wait for
  Stream* latest_stream_ = nullptr;
  std::unordered_map<int64_t, std::vector<uint32_t>> by_record_;
  std::unordered_map<int64_t, std::vector<uint32_t>> by_event_;  // where a trace does not number the records
  std::vector<Suspect> suspects_;
  bool has_unknown_waits_ = false;
};

}  // namespace

Graph::Graph(const Stretch& of) : stretch(&of) {
  Builder(of, *this).build();
  if (!work.empty()) first = work.front();
  calls.erase(std::ranges::lower_bound(calls, work.empty() ? 0 : work.back()), calls.end());
}

}  // namespace warpglass::analysis::advise
