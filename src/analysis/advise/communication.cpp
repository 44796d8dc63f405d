#include "analysis/advise/communication.h"

#include <ranges>
#include <utility>

#include "analysis/ranks/doubts.h"
#include "analysis/ranks/meetings.h"
#include "analysis/ranks/mpi_life.h"
#include "analysis/ranks/mpi_names.h"

namespace warpglass::analysis::advise {
namespace {

using namespace report;

// These bound the memory. Each stop is kept again for every change that is tried.
constexpr size_t kMostStops = 2'000'000;
constexpr size_t kMostSpans = 8'000'000;

// Within `room`, which it reduces.
void read_calls(const ranks::Members& members, const Processes::Row& of, size_t& room, Communication& own) {
  const int64_t process = of.process;
  std::vector<Span> calls;
  ranks::MpiLife life;
  Span all{Span().end, Span().start};
  bool has_polled = false;
  const auto add = [&](std::string_view name, Span span) {
    life.add(name, span);
    all = all.joined(span);
    const bool polls = ranks::polls(ranks::role_of(name));
    const bool spins = std::exchange(has_polled, polls) && polls && span.start >= calls.back().end &&
                       span.start - calls.back().end <= ranks::kLongestSpinNs;
    if (spins) {
      calls.back().end = span.end;
    } else if (calls.size() < room) {
      calls.push_back(span);
    } else {
      has_polled = false;
    }
  };
  for (const FrameInfo* info : members.frames(process, Ranges::kTable)) {
    const auto kinds = members.report().read(*info, columns({Ranges::kind}));
    const auto is_mpi = [&](int64_t kind) { return kinds->text(kind) == "mpi"; };
    if (!kinds || std::ranges::none_of(kinds->values[Ranges::kind], is_mpi)) continue;
    const auto frame = members.report().read(*info, columns({Ranges::start_ns, Ranges::end_ns, Ranges::name}));
    for (size_t row = 0; frame && row < std::min(frame->rows, kinds->rows); ++row) {
      if (!is_mpi(kinds->column(Ranges::kind)[row])) continue;
      add(frame->text(frame->column(Ranges::name)[row]),
          {frame->values[Ranges::start_ns][row], frame->values[Ranges::end_ns][row]});
    }
  }
  const bool has_mpi = all.start <= all.end;
  for (const FrameInfo* info : has_mpi ? ranks::Frames() : members.frames(process, Collectives::kTable)) {
    const auto frame =
        members.report().read(*info, columns({Collectives::start_ns, Collectives::end_ns, Collectives::device}));
    for (size_t row = 0; frame && row < frame->rows; ++row) {
      if (frame->column(Collectives::device)[row] == kNull)
        add("", {frame->values[Collectives::start_ns][row], frame->values[Collectives::end_ns][row]});
    }
  }
  room -= calls.size();
  own.finalizes = life.ended.has_value();
  own.host_calls = Intervals(std::move(calls));
  if (all.start <= all.end) own.active = life.active(all, of.end_ns);
}

class StopKeeper {
 public:
  StopKeeper(const ranks::Members& members, RunCommunication& run) : run_(run), is_aligned_(members.size()) {
    for (int32_t member = 0; member < members.size(); ++member)
      own_.push_back(&run.by_process[members[member].process()]);
  }

  void add(const ranks::Meeting& meeting) {
    if (meeting.by_duration) align_clocks(meeting);
    if (!run_.is_abridged && stops_ + meeting.parts.size() > kMostStops) abridge();
    for (const ranks::Meeting::Part& part : meeting.parts) {
      Communication& own = *own_[part.member];
      own.has_peers = true;
      waited_ns_ += part.wait_ns;
      paused_ns_ += part.paused_ns();
      if (run_.is_abridged && (part.wait_ns == 0 || stops_ >= kMostSpans)) continue;
      (meeting.on_gpu ? own.gpu_stops : own.host_stops)
          .push_back({part.arrival, part.wait_ns, static_cast<uint32_t>(run_.meetings), part.gives, part.takes});
      ++stops_;
    }
    if (!run_.is_abridged) ++run_.meetings;
  }

  void finish() {
    if (auto doubt = ranks::doubt_on_pauses(paused_ns_, waited_ns_)) run_.doubts.push_back(std::move(*doubt));
    for (Communication* own : own_) {
      // A call that both sends and receives does not make its send wait.
      for (auto* stops : {&own->host_stops, &own->gpu_stops})
        std::ranges::stable_sort(*stops, {}, [](const Stop& stop) { return std::pair(stop.arrival, stop.takes); });
      std::vector<Span> waits;
      for (const Stop& stop : own->host_stops) {
        if (stop.wait_ns > 0) waits.push_back({stop.arrival, stop.arrival + stop.wait_ns});
      }
      own->host_waits = Intervals(std::move(waits));
      if (run_.is_abridged) own->host_stops = {};
    }
  }

 private:
  void abridge() {
    run_.is_abridged = true;
    run_.meetings = 0;
    for (Communication* own : own_) {
      for (auto* stops : {&own->host_stops, &own->gpu_stops})
        stops_ -= std::erase_if(*stops, [](const Stop& stop) { return stop.wait_ns == 0; });
    }
  }

  // All its parts go on at the same instant.
  void align_clocks(const ranks::Meeting& meeting) {
    const auto goes_on = [](const ranks::Meeting::Part& part) {
      return static_cast<double>(part.arrival + part.wait_ns);
    };
    auto anchor = std::ranges::find_if(meeting.parts, [&](const auto& part) { return is_aligned_[part.member]; });
    if (anchor == meeting.parts.end()) anchor = meeting.parts.begin();
    const double instant = goes_on(*anchor) - own_[anchor->member]->clock_offset_ns;
    for (const ranks::Meeting::Part& part : meeting.parts) {
      if (!is_aligned_[part.member]) own_[part.member]->clock_offset_ns = goes_on(part) - instant;
      is_aligned_[part.member] = true;
    }
  }

  RunCommunication& run_;
  std::vector<Communication*> own_;  // by member
  std::vector<bool> is_aligned_;
  size_t stops_ = 0;
  Total waited_ns_ = 0;
  Total paused_ns_ = 0;
};

void find_early_ends(RunCommunication& run) {
  const auto end_of = [](const Communication& own) {
    return static_cast<double>(own.active.end) - own.clock_offset_ns;
  };
  // Ranks that never exchange anything still end together.
  auto all = run.by_process | std::views::values;
  if (std::ranges::count_if(all, &Communication::finalizes) > 1) {
    for (Communication& own : all) own.has_peers |= own.finalizes;
  }
  double last = 0;
  for (const auto& [process, own] : run.by_process) last = std::max(last, own.has_peers ? end_of(own) : 0);
  for (auto& [process, own] : run.by_process) {
    if (own.finalizes && own.has_peers) own.done_early_ns = last - end_of(own);
  }
}

}  // namespace

const Stop* Communication::stop_in_kernel(int64_t start) const {
  const auto found = std::ranges::lower_bound(gpu_stops, start, {}, &Stop::arrival);
  return found != gpu_stops.end() && found->arrival == start ? &*found : nullptr;
}

RunCommunication read_communication(const ranks::Members& members) {
  RunCommunication run;
  size_t room = kMostSpans;
  for (int32_t member = 0; member < members.size(); ++member)
    read_calls(members, members[member].processes.front(), room, run.by_process[members[member].process()]);
  StopKeeper keeper(members, run);
  const ranks::MeetingFaults faults =
      ranks::visit_meetings(members, [&](const ranks::Meeting& meeting) { keeper.add(meeting); });
  if (faults.hang.warning) run.doubts.push_back(*faults.hang.warning);
  run.may_be_deadlocked = faults.hang.may_be_deadlock;
  keeper.finish();
  find_early_ends(run);
  return run;
}

}  // namespace warpglass::analysis::advise
