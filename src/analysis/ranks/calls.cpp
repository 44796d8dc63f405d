#include "analysis/ranks/calls.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/ranks/mpi_names.h"
#include "analysis/time_order.h"
#include "base/sorter.h"
#include "report/wait_tables.h"

namespace warpglass::analysis::ranks {
namespace {

using namespace report;

// Of holds and of absences, over all ranks. Requests may be four times as many.
constexpr size_t kMostKept = size_t{1} << 20;
constexpr size_t kFewestKeptEach = 64;
constexpr size_t kSorterBytes = size_t{16} << 20;

// Fewer polls are no loop. One that has had as many for each longer pause was only taken off its core.
constexpr int64_t kFewestPolls = 4;
constexpr int64_t kLongestPauseNs = 2'000'000;
// A loop that stops so shortly before its process does was cut off.
constexpr int64_t kLongestLastPauseNs = 50'000'000;

// The start of a call that completed a request.
struct Success {
  int32_t member;
  int64_t start;

  auto operator<=>(const Success&) const = default;
};

template <class Item>
void keep_longest(std::vector<Item>& items, size_t count) {
  if (items.size() <= count) return;
  const auto end = items.begin() + static_cast<ptrdiff_t>(count);
  std::ranges::nth_element(items, end, std::greater(), [](const Item& item) { return item.end - item.start; });
  items.erase(end, items.end());
}

std::pair<int32_t, int64_t> place_of(const Hold& hold) { return {hold.thread, hold.start}; }

// The frames with MPI calls, and whether any of those polls.
std::pair<Frames, bool> frames_of_calls(const Members& members, int32_t member) {
  Frames found;
  bool has_polls = false;
  for (const FrameInfo* info : members.frames(members[member].process(), Ranges::kTable)) {
    const auto frame = members.report().read(*info, columns({Ranges::name}));
    for (size_t shape = 0; frame && shape < frame->shape_count; ++shape) {
      const std::string_view name = frame->text(frame->values[Ranges::name][shape]);
      if (!name.starts_with("MPI_")) continue;
      if (found.empty() || found.back() != info) found.push_back(info);
      has_polls |= polls(role_of(name));
    }
  }
  return {std::move(found), has_polls};
}

void find_successes(const Members& members, const std::vector<bool>& has_polls, Sorter<Success>& successes) {
  const auto add = [&](const Table& table, size_t time, size_t owner, int32_t (Members::*member_of)(int64_t) const) {
    for (const FrameInfo& info : members.report().frames(table)) {
      const auto frame = members.report().read(info, columns({time, owner}));
      for (size_t row = 0; frame && row < frame->rows; ++row) {
        const int32_t member = (members.*member_of)(frame->column(owner)[row]);
        if (member != Members::kNone && has_polls[member]) successes.add({member, frame->values[time][row]});
      }
    }
  };
  if (std::ranges::count(has_polls, true) > 0) {
    add(Messages::kTable, Messages::wait_ns, Messages::receiver, &Members::of_rank);
    add(Completions::kTable, Completions::start_ns, Completions::process, &Members::of_process);
  }
  successes.sort();
}

}  // namespace

// Goes through one rank's calls in the order of their starts.
class Calls::Sweep {
 public:
  Sweep(int32_t member, Rank& rank, size_t most, Sorter<Success>& successes, const VisitJoint& visit)
      : member_(member), rank_(rank), most_(most), successes_(successes), visit_(visit) {}

  void run(const Report& report, const Frames& frames, int64_t process_end) {
    const auto wanted = [](const Table&) {
      return columns(
          {Ranges::start_ns, Ranges::end_ns, Ranges::name, Ranges::kind, Ranges::thread, Ranges::unfinished});
    };
    const auto visit = [&](const std::shared_ptr<const Frame>& frame, size_t row) {
      add(shape_of(frame, frame->shapes[row]),
          {frame->values[Ranges::start_ns][row], frame->values[Ranges::end_ns][row]});
      return true;
    };
    visit_in_time_order(report, frames, visit, wanted);
    finish(process_end);
  }

 private:
  struct Loop {
    Span span{0, 0};
    int64_t polls = 0;
    int64_t long_pauses = 0;
    int64_t paused_ns = 0;
    bool probes = false;
  };
  struct Thread {
    int32_t id;
    Loop loop;
    int64_t worked_until = kNull;  // in a range that began after its last poll
    int64_t last_completion = kNull;
    int64_t after = kNull;  // as in Hold
  };
  struct Shape {
    std::string_view name;
    Thread* thread;
    MpiRole role;
    bool is_mpi;
    bool is_work;
    bool is_unfinished;
  };

  const Shape& shape_of(const std::shared_ptr<const Frame>& frame, size_t index) {
    if (frame != frame_) {
      if (shapes_.size() >= purge_at_) {
        std::erase_if(shapes_, [](const auto& entry) { return entry.first.use_count() == 1; });
        purge_at_ = 2 * shapes_.size() + 2;
      }
      frame_ = frame;
      frame_shapes_ = &shapes_.try_emplace(frame, frame->shape_count).first->second;
    }
    std::optional<Shape>& shape = (*frame_shapes_)[index];
    if (shape) return *shape;
    const std::string_view name = frame->text(frame->values[Ranges::name][index]);
    const auto id = static_cast<int32_t>(frame->values[Ranges::thread][index]);
    const bool is_mpi = name.starts_with("MPI_") && name != "MPI_Abort" && name != "MPI_Wtime";
    return shape.emplace(Shape{name, &threads_.try_emplace(id, Thread{id}).first->second, role_of(name), is_mpi,
                               frame->text(frame->values[Ranges::kind][index]) != "os",
                               frame->values[Ranges::unfinished][index] == 1});
  }

  void add(const Shape& shape, Span span) {
    Thread& thread = *shape.thread;
    const int64_t ns = span.end - span.start;
    if (!shape.is_mpi) {
      if (shape.is_work && ns > kLongestSpinNs) thread.worked_until = span.end;
      return;
    }
    if (left_mpi_ != kNull && span.start - left_mpi_ >= kShortestHoldNs) keep(rank_.absences, {left_mpi_, span.start});
    left_mpi_ = std::max(left_mpi_, span.end);
    if (polls(shape.role)) return poll(thread, shape, span);
    end_loop(thread);
    if (shape.is_unfinished && rank_.ending.call.empty()) rank_.ending = {std::string(shape.name), span, thread.id};
    if (shape.role == MpiRole::kJoint && !rank_.knows_requests) visit_(member_, thread.id, shape.name, span);
    if (shape.role == MpiRole::kWait) {
      thread.last_completion = span.start;
    } else {
      thread.after = thread.last_completion;
    }
    if (ns < kShortestHoldNs || shape.role == MpiRole::kOther || shape.role == MpiRole::kJoint) return;
    const Hold::Kind kind = shape.role == MpiRole::kSend   ? Hold::Kind::kSend
                            : shape.role == MpiRole::kWait ? Hold::Kind::kWait
                                                           : Hold::Kind::kProbe;
    keep(rank_.holds, {span.start, span.end, thread.after, thread.id, 0, kind});
  }

  void poll(Thread& thread, const Shape& shape, Span span) {
    Loop& loop = thread.loop;
    const int64_t pause = span.start - loop.span.end;
    const bool has_worked = thread.worked_until > loop.span.end && thread.worked_until <= span.start;
    // Not every report says which test succeeded, but probes that begin after a pause are for something else.
    const bool turns_to_probing = pause > kLongestSpinNs && !loop.probes && shape.role == MpiRole::kProbingTest;
    const bool has_stopped = pause > kLongestPauseNs && loop.polls < kFewestPolls * ++loop.long_pauses;
    if (has_worked || turns_to_probing || has_stopped) end_loop(thread);
    if (loop.polls++ == 0) {
      loop.span.start = span.start;
    } else if (pause > kLongestSpinNs) {
      loop.paused_ns += pause;
    }
    loop.span.end = span.end;
    loop.probes |= shape.role == MpiRole::kProbingTest;
    if (shape.role == MpiRole::kTest) thread.last_completion = span.start;
    const Success own{member_, span.start};
    while (successes_.front() != nullptr && *successes_.front() < own) successes_.pop();
    if (successes_.front() != nullptr && *successes_.front() == own) return end_loop(thread);
    if (last_poll_ != shape.name) last_poll_ = shape.name;
  }

  void end_loop(Thread& thread) {
    const Loop loop = std::exchange(thread.loop, {});
    const int64_t ns = loop.span.end - loop.span.start;
    if (loop.polls < kFewestPolls || ns < kShortestHoldNs) return;
    keep(rank_.holds, {loop.span.start, loop.span.end, thread.after, thread.id,
                       static_cast<uint8_t>(100.0 * static_cast<double>(loop.paused_ns) / static_cast<double>(ns)),
                       loop.probes ? Hold::Kind::kProbeLoop : Hold::Kind::kTestLoop});
  }

  template <class Item>
  void keep(std::vector<Item>& items, const Item& item) const {
    if (items.size() >= most_) keep_longest(items, most_ / 2);
    items.push_back(item);
  }

  void finish(int64_t process_end) {
    Ending& ending = rank_.ending;
    for (auto& [id, thread] : threads_) {
      const Loop& loop = thread.loop;
      const bool was_cut_off =
          process_end != kNull && loop.polls >= kFewestPolls && process_end - loop.span.end < kLongestLastPauseNs;
      if (was_cut_off && ending.call.empty()) ending = {last_poll_, loop.span, id};
      end_loop(thread);
    }
    ending.uses_mpi = left_mpi_ != kNull;
    if (ending.call.empty()) ending.span = {left_mpi_, std::max(left_mpi_, process_end)};
    std::ranges::sort(rank_.holds, {}, place_of);
    std::ranges::sort(rank_.absences, {}, &Span::end);
    rank_.holds.shrink_to_fit();
    rank_.absences.shrink_to_fit();
  }

  int32_t member_;
  Rank& rank_;
  size_t most_;
  Sorter<Success>& successes_;
  const VisitJoint& visit_;
  std::map<int32_t, Thread> threads_;
  std::map<std::shared_ptr<const Frame>, std::vector<std::optional<Shape>>> shapes_;
  size_t purge_at_ = 0;
  std::shared_ptr<const Frame> frame_;  // of the last row
  std::vector<std::optional<Shape>>* frame_shapes_ = nullptr;
  int64_t left_mpi_ = kNull;
  std::string last_poll_;
};

Calls::Calls(const Members& members, const VisitJoint& visit) : ranks_(members.size()) {
  const Report& report = members.report();
  // A recording with either table has both.
  for (const Table* table : {&JointCalls::kTable, &Completions::kTable}) {
    for (const FrameInfo& info : report.frames(*table)) {
      const int32_t member = members.of_process(info.bounds[table->find("process")].min);
      if (member != Members::kNone) ranks_[member].knows_requests = true;
    }
  }
  std::vector<Frames> frames(ranks_.size());
  std::vector<bool> has_polls;
  for (int32_t member = 0; member < members.size(); ++member) {
    auto [own, any] = frames_of_calls(members, member);
    frames[member] = std::move(own);
    has_polls.push_back(any);
  }
  Sorter<Success> successes(kSorterBytes);
  find_successes(members, has_polls, successes);
  const size_t most_each = std::max(kMostKept / std::max<size_t>(ranks_.size(), 1), kFewestKeptEach);
  for (int32_t member = 0; member < members.size(); ++member) {
    Sweep(member, ranks_[member], most_each, successes, visit)
        .run(report, frames[member], members[member].processes.front().end_ns);
    any_polls_or_probes_ |=
        std::ranges::any_of(ranks_[member].holds, [](const Hold& hold) { return hold.is_loop() || hold.probes(); });
  }
  read_requests(members, 4 * most_each);
}

void Calls::read_requests(const Members& members, size_t most_each) {
  for (const FrameInfo& info : members.report().frames(Completions::kTable)) {
    const auto frame = members.report().read(info);
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const Completions::Row row = frame->row<Completions>(index);
      const int32_t member = members.of_process(row.process);
      const Hold* hold =
          member == Members::kNone ? nullptr : at(member, static_cast<int32_t>(row.thread), row.start_ns);
      if (hold == nullptr) continue;
      Rank& rank = ranks_[member];
      if (rank.requests.size() >= most_each) {
        const auto length = [&](const Request& each) {
          return rank.holds[each.hold].end - rank.holds[each.hold].start;
        };
        std::ranges::nth_element(rank.requests, rank.requests.begin() + static_cast<ptrdiff_t>(most_each / 2),
                                 std::greater(), length);
        rank.requests.resize(most_each / 2);
      }
      rank.requests.push_back({row.begun_ns, static_cast<uint32_t>(hold - rank.holds.data())});
    }
  }
  for (Rank& rank : ranks_) std::sort(rank.requests.begin(), rank.requests.end());
}

const Hold* Calls::at(int32_t member, int32_t thread, int64_t time) const {
  const std::vector<Hold>& holds = ranks_[member].holds;
  const auto next = std::ranges::upper_bound(holds, std::pair(thread, time), {}, place_of);
  const Hold* hold = next == holds.begin() ? nullptr : &*std::prev(next);
  return hold != nullptr && hold->thread == thread && time < hold->end ? hold : nullptr;
}

const Hold* Calls::completing(int32_t member, int32_t thread, int64_t begun, int64_t awaited) const {
  const Rank& rank = ranks_[member];
  if (rank.knows_requests) {
    const auto own = std::ranges::equal_range(rank.requests, begun, {}, &Request::begun);
    if (own.empty()) return nullptr;
    const auto later =
        std::ranges::partition_point(own, [&](const Request& each) { return rank.holds[each.hold].start <= awaited; });
    return &rank.holds[(later == own.begin() ? later : std::prev(later))->hold];
  }
  const auto fits = [&](const Hold* hold) {
    return hold != nullptr && hold->thread == thread && hold->completes() && hold->after < begun && hold->start > begun;
  };
  if (const Hold* hold = at(member, thread, awaited); fits(hold)) return hold;
  const auto next = std::ranges::upper_bound(rank.holds, std::pair(thread, begun), {}, place_of);
  return next != rank.holds.end() && fits(&*next) && !next->probes() ? &*next : nullptr;
}

Span Calls::absence_before(int32_t member, int64_t time) const {
  const std::vector<Span>& absences = ranks_[member].absences;
  const auto next = std::ranges::upper_bound(absences, time, {}, &Span::end);
  return next == absences.begin() ? Span{0, 0} : *std::prev(next);
}

}  // namespace warpglass::analysis::ranks
