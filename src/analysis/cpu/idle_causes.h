// What the CPU did while the GPU had nothing to do.
#pragma once

#include <map>
#include <queue>

#include "analysis/recorded_time.h"
#include "analysis/scan.h"
#include "analysis/total.h"

namespace warpglass::analysis {

// A process's GPU is idle, between its first and last work, while none of its work runs and the profiler holds up none
// of its threads. A process that launches nothing, such as a data loader, goes by the work of all.
//
// What keeps the GPU idle is the thread that launches next. Other threads are of interest only while they run: most
// wait all the time.
class IdleCauses : public Accumulator {
 public:
  struct Cause {
    bool launching;  // the thread was the next to launch
    bool waiting;    // in a blocking call, and so measured; otherwise running, and estimated from samples
    int64_t stack;

    auto operator<=>(const Cause&) const = default;
  };

  // Scans the report. The filter's ranges apply to the CPU's side only, and its names to neither.
  IdleCauses(const report::Report& report, const Filter& filter, const RecordedTime& time, const Progress& progress);

  const std::map<Cause, Total>& causes() const { return causes_; }
  // Summed over the processes that launched work.
  Total idle_ns() const;

  std::optional<report::ColumnSet> wants(const report::FrameInfo& info) const override;
  Commit prepare(const report::FrameInfo& info, std::shared_ptr<const report::Frame> frame) override;

 private:
  struct Edge {
    enum Kind : uint8_t { kBusy, kWaitBegins, kSample, kWaitEnds, kNotBusy, kLaunch };  // in this order at one time

    int64_t time;
    Kind kind;
    int64_t process;
    int64_t thread;
    int64_t stack;
    int64_t ns;

    bool operator>(const Edge& other) const { return std::tie(time, kind) > std::tie(other.time, other.kind); }
  };
  // One process's GPUs, or all.
  struct Gpu {
    Span active{Span().end, Span().start};
    int64_t busy = 0;  // pieces of work and of overhead that are under way
    int64_t idle_ns = 0;
    int64_t counted_until = Span().start;
    int64_t idle_at_launch = 0;
    // Since the last launch, by thread. Nothing is `launching` yet.
    std::map<int64_t, std::map<Cause, Total>> pending;
  };

  void find_active_spans(const report::Report& report, const Filter& filter);
  std::vector<Edge> edges_of(const report::Frame& frame) const;
  bool keeps(const report::Frame& frame, size_t shape) const;
  void follow_until(int64_t time);
  void follow(const Edge& edge);
  Gpu& advanced(int64_t process, int64_t time);
  void settle(Gpu& gpu, int64_t launching_thread);

  const Pattern& range_;
  const RecordedTime& time_;
  std::priority_queue<Edge, std::vector<Edge>, std::greater<>> edges_;
  std::map<int64_t, Gpu> gpus_;
  std::map<std::pair<int64_t, int64_t>, int64_t> idle_at_wait_;  // by process and thread, for those that wait now
  std::map<Cause, Total> causes_;
};

}  // namespace warpglass::analysis
