#include "analysis/ranks/barriers.h"

#include <algorithm>
#include <list>
#include <utility>

#include "analysis/time_order.h"

namespace warpglass::analysis::ranks {
namespace {

using namespace report;

constexpr size_t kMostRegionsOfARank = 10'000;

enum class Construct : uint8_t { kOther, kParallel, kBarrier, kTask };

Construct construct_of(const Frame& frame, size_t shape) {
  if (frame.text(frame.values[Ranges::kind][shape]) != "openmp") return Construct::kOther;
  const std::string_view category = frame.text(frame.values[Ranges::category][shape]);
  if (category == "parallel") return Construct::kParallel;
  if (category == "task") return Construct::kTask;
  return category.ends_with("barrier") ? Construct::kBarrier : Construct::kOther;
}

bool has_openmp(const Report& report, const FrameInfo& info) {
  if (info.bounds[Ranges::category].min == kNull) return false;
  const auto frame = report.read(info, columns({Ranges::kind}));
  return frame &&
         std::ranges::any_of(frame->values[Ranges::kind], [&](int64_t kind) { return frame->text(kind) == "openmp"; });
}

// Is told of one process's constructs in the order of their starts.
class TeamSweep {
 public:
  explicit TeamSweep(const RecordedTime& time) : time_(time) {}

  void add(Construct construct, std::string_view name, int64_t thread, Span span) {
    while (!teams_.empty() && teams_.front().span.end < span.start) end_team(teams_.begin());
    if (construct == Construct::kParallel) return join(name, thread, span);
    // The innermost. Few are open, since each has threads of its own.
    const auto team = std::ranges::find_if(teams_.rbegin(), teams_.rend(), [&](const Team& each) {
      const auto own = each.threads.find(thread);
      return own != each.threads.end() && span.end <= own->second && span.start < own->second;
    });
    if (team != teams_.rend())
      construct == Construct::kBarrier ? arrive(*team, thread, span) : work(*team, thread, span);
  }

  void finish(int32_t member, std::vector<TeamRegion>& found) {
    while (!teams_.empty()) end_team(teams_.begin());
    for (auto& [name, region] : regions_) {
      TeamRegion& sums = region.sums;
      sums.name = name;
      sums.member = member;
      for (const auto& [thread, ns] : region.caused) {
        if (ns > sums.blamed_ns) std::tie(sums.blamed_thread, sums.blamed_ns) = std::pair(thread, ns);
      }
      if (sums.threads > 1) found.push_back(std::move(sums));
    }
  }

 private:
  struct Region {
    TeamRegion sums;
    std::map<int64_t, Total> caused;  // by thread
  };
  struct Arrival {
    Span span;
    int64_t busy_until;  // the end of the last task that it ran in the barrier
    int64_t task_ns = 0;
  };
  // One run of a region.
  struct Team {
    Region* region;
    Span span;
    int64_t first_end;                   // of any thread's part
    std::map<int64_t, int64_t> threads;  // each with the end of its part
    std::map<int64_t, Arrival> barrier;  // by thread
    int64_t first_departure = 0;
  };

  void join(std::string_view name, int64_t thread, Span span) {
    if (regions_.size() >= kMostRegionsOfARank && !regions_.contains(name)) name = "(other names)";
    auto region = regions_.find(name);
    if (region == regions_.end()) region = regions_.try_emplace(std::string(name)).first;
    for (auto team = teams_.begin(); team != teams_.end();) {
      if (const auto over = team++; over->span.end <= span.start) end_team(over);
    }
    auto team = std::ranges::find_if(teams_, [&](const Team& each) {
      return each.region == &region->second && span.start < each.first_end && !each.threads.contains(thread);
    });
    if (team == teams_.end()) team = teams_.insert(team, {&region->second, span, span.end});
    team->span = team->span.joined(span);
    team->first_end = std::min(team->first_end, span.end);
    team->threads[thread] = span.end;
  }

  // No thread leaves a barrier before all have come, so one that comes later is at the next.
  void arrive(Team& team, int64_t thread, Span span) const {
    const auto own = team.barrier.find(thread);
    if (own != team.barrier.end() && span.start < own->second.span.end) return;  // one barrier, told of twice
    if (own != team.barrier.end() || span.start > team.first_departure) end_barrier(team);
    team.first_departure = team.barrier.empty() ? span.end : std::min(team.first_departure, span.end);
    team.barrier[thread] = {span, span.start};
  }

  static void work(Team& team, int64_t thread, Span task) {
    const auto own = team.barrier.find(thread);
    if (own == team.barrier.end() || task.end > own->second.span.end || task.start < own->second.busy_until) return;
    own->second.task_ns += task.end - task.start;
    own->second.busy_until = task.end;
  }

  void end_barrier(Team& team) const {
    const std::map<int64_t, Arrival> arrivals = std::exchange(team.barrier, {});
    if (arrivals.size() < 2) return;
    const auto& [last_thread, last] =
        *std::ranges::max_element(arrivals, {}, [](const auto& entry) { return entry.second.busy_until; });
    Total ns = 0;
    for (const auto& [thread, own] : arrivals) {
      if (thread == last_thread) continue;
      ns += std::max<int64_t>(time_.part_of(own.span.start, std::min(last.busy_until, own.span.end)) - own.task_ns, 0);
    }
    ++team.region->sums.barriers;
    team.region->sums.wait_ns += ns;
    team.region->caused[last_thread] += ns;
  }

  void end_team(std::list<Team>::iterator team) {
    end_barrier(*team);
    TeamRegion& sums = team->region->sums;
    const int64_t ns = time_.part_of(team->span.start, team->span.end);
    ++sums.runs;
    sums.threads = std::max<int64_t>(sums.threads, std::ssize(team->threads));
    sums.elapsed_ns += ns;
    sums.team_ns += Total{ns} * std::ssize(team->threads);
    teams_.erase(team);
  }

  const RecordedTime& time_;
  std::map<std::string, Region, std::less<>> regions_;
  std::list<Team> teams_;
};

}  // namespace

std::vector<TeamRegion> measure_barriers(const Scope& scope) {
  std::vector<TeamRegion> found;
  const auto wanted = [](const Table&) {
    return columns({Ranges::start_ns, Ranges::end_ns, Ranges::name, Ranges::kind, Ranges::category, Ranges::thread});
  };
  for (const int32_t member : scope.chosen) {
    Frames frames = scope.members.frames(scope.members[member].process(), Ranges::kTable);
    std::erase_if(frames, [&](const FrameInfo* info) {
      return !scope.limits.overlaps(span_of(*info).start, span_of(*info).end) || !has_openmp(scope.report, *info);
    });
    TeamSweep sweep(scope.time);
    // A region and its first barrier may begin together, and the barrier's row is written first.
    std::vector<std::tuple<Construct, int64_t, Span>> inner;
    const auto add_inner = [&] {
      for (const auto& [construct, thread, span] : inner) sweep.add(construct, {}, thread, span);
      inner.clear();
    };
    const auto visit = [&](const std::shared_ptr<const Frame>& frame, size_t row) {
      const Construct construct = construct_of(*frame, frame->shapes[row]);
      const Span span{frame->values[Ranges::start_ns][row], frame->values[Ranges::end_ns][row]};
      if (construct == Construct::kOther || !scope.limits.overlaps(span.start, span.end)) return true;
      if (!inner.empty() && std::get<Span>(inner.back()).start < span.start) add_inner();
      const int64_t thread = frame->column(Ranges::thread)[row];
      if (construct == Construct::kParallel) {
        sweep.add(construct, frame->text(frame->column(Ranges::name)[row]), thread, span);
      } else {
        inner.emplace_back(construct, thread, span);
      }
      return true;
    };
    visit_in_time_order(scope.report, frames, visit, wanted);
    add_inner();
    sweep.finish(member, found);
  }
  std::ranges::stable_sort(found, std::greater(), &TeamRegion::wait_ns);
  return found;
}

bool has_thread_teams(const Report& report) {
  return std::ranges::any_of(report.frames(Ranges::kTable),
                             [&](const FrameInfo& info) { return has_openmp(report, info); });
}

}  // namespace warpglass::analysis::ranks
