// Unions and overlaps of intervals that come only roughly in the order of time, in bounded memory.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <span>
#include <vector>

#include "analysis/recorded_time.h"

namespace warpglass::analysis {

enum class Activity : uint8_t { kKernel, kCopy, kOtherWork, kProfiler };

// How one track spent its time. The profiler's intervals are not work.
struct TrackTimes {
  int64_t busy = 0;
  int64_t kernel_with_kernel = 0;
  int64_t copy_with_kernel = 0;
  int64_t idle = 0;           // of recorded time, with the profiler not at work either
  int64_t profiler_idle = 0;  // of recorded time, with only the profiler at work
};

// Keeps the ends of intervals until no earlier one can come. If they outgrow their memory it gives up the later part
// of the time, which then needs another pass.
class IntervalSweep {
 public:
  using TrackId = std::pair<int64_t, int64_t>;
  using Edges = std::vector<uint64_t>;  // the starts and ends of some intervals, sorted

  IntervalSweep(const RecordedTime& time, size_t most_edges);

  // These two may be called on any thread.
  bool needs(Span span) const { return span.start < pass_end_ && span.end > pass_start_; }
  // `intervals` are sorted by start.
  Edges edges_of(std::span<const Span> intervals, Activity activity) const;

  // No interval that is added from now on starts before `watermark`.
  void add(TrackId id, const Edges& edges, int64_t watermark);

  // True if the intervals must all be added again.
  bool finish_pass();

  // Once no more passes are needed.
  TrackTimes times(TrackId id) const;
  std::vector<TrackId> tracks() const;

 private:
  struct Track {
    int64_t now = 0;
    std::array<int64_t, 4> open{};  // by Activity
    TrackTimes times;
    std::vector<Edges> waiting;

    void advance(int64_t time, const RecordedTime& recorded);
  };

  uint64_t first_edge_at(int64_t time) const;
  int64_t time_of(uint64_t edge) const;
  void settle(int64_t watermark);
  void give_up_later_half();

  const RecordedTime& time_;
  size_t most_edges_;
  int64_t pass_start_;
  std::atomic<int64_t> pass_end_;
  std::map<TrackId, Track> tracks_;
  size_t waiting_ = 0;
  size_t settle_at_ = 0;
};

}  // namespace warpglass::analysis
