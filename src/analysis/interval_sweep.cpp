#include "analysis/interval_sweep.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace warpglass::analysis {
namespace {

// An edge is its time from the start of the wall time, then its activity, then a bit that is 1 for a start.
constexpr int kTimeShift = 3;
constexpr size_t kMostTracks = 250'000;

using Edges = IntervalSweep::Edges;

Edges merged(const Edges& a, const Edges& b) {
  Edges both(a.size() + b.size());
  std::ranges::merge(a, b, both.begin());
  return both;
}

// Leaves one run. Merging in pairs keeps the time near linear however many there are.
void merge_runs(std::vector<Edges>& runs) {
  for (size_t step = 1; step < runs.size(); step *= 2) {
    for (size_t i = 0; i + step < runs.size(); i += 2 * step)
      runs[i] = merged(runs[i], std::exchange(runs[i + step], {}));
  }
  runs.resize(1);
}

size_t index_of(Activity activity) { return static_cast<size_t>(activity); }

}  // namespace

IntervalSweep::IntervalSweep(const RecordedTime& time, size_t most_edges)
    : time_(time), most_edges_(most_edges), pass_start_(time.wall().start), pass_end_(time.wall().end) {}

uint64_t IntervalSweep::first_edge_at(int64_t time) const {
  return static_cast<uint64_t>(time - time_.wall().start) << kTimeShift;
}
int64_t IntervalSweep::time_of(uint64_t edge) const {
  return static_cast<int64_t>(edge >> kTimeShift) + time_.wall().start;
}

Edges IntervalSweep::edges_of(std::span<const Span> intervals, Activity activity) const {
  Edges edges;
  edges.reserve(2 * intervals.size());
  const uint64_t code = index_of(activity) << 1;
  for (const Span& interval : intervals) {
    const int64_t start = std::max(interval.start, pass_start_);
    const int64_t end = std::min(interval.end, time_.wall().end);
    if (start >= end) continue;
    edges.push_back(first_edge_at(start) | code | 1);
    edges.push_back(first_edge_at(end) | code);
  }
  if (std::ranges::is_sorted(edges)) return edges;  // no two overlap, as on one stream

  Edges starts;
  Edges ends;
  for (const uint64_t edge : edges) ((edge & 1) != 0 ? starts : ends).push_back(edge);
  std::ranges::sort(ends);
  return merged(starts, ends);
}

inline void IntervalSweep::Track::advance(int64_t time, const RecordedTime& recorded) {
  const int64_t kernels = open[index_of(Activity::kKernel)];
  const int64_t copies = open[index_of(Activity::kCopy)];
  if (kernels + copies + open[index_of(Activity::kOtherWork)] > 0) {
    times.busy += time - now;
    if (kernels > 1) times.kernel_with_kernel += time - now;
    if (kernels > 0 && copies > 0) times.copy_with_kernel += time - now;
  } else {
    (open[index_of(Activity::kProfiler)] > 0 ? times.profiler_idle : times.idle) += recorded.between(now, time);
  }
  now = time;
}

void IntervalSweep::add(TrackId id, const Edges& edges, int64_t watermark) {
  const auto end = std::ranges::lower_bound(edges, first_edge_at(pass_end_));
  if (end == edges.begin()) return;
  tracks_.try_emplace(id, Track{time_.wall().start}).first->second.waiting.emplace_back(edges.begin(), end);
  if (tracks_.size() > kMostTracks) throw Error("the report is past the limit of {} devices and threads", kMostTracks);
  waiting_ += end - edges.begin();
  if (waiting_ < settle_at_) return;
  settle(std::max(watermark, pass_start_));
  if (waiting_ > most_edges_ / 2) give_up_later_half();
  // Settling takes time for each track and each edge that stays, so it waits until as many have come again.
  settle_at_ = 2 * waiting_ + tracks_.size();
}

// Applies the edges up to and including `watermark`.
void IntervalSweep::settle(int64_t watermark) {
  const uint64_t bound = first_edge_at(std::min<int64_t>(watermark, pass_end_) + 1);
  for (auto& [id, track] : tracks_) {
    if (track.waiting.empty()) continue;
    std::vector<Edges> due;
    for (Edges& run : track.waiting) {
      const auto end = std::ranges::lower_bound(run, bound);
      if (end == run.begin()) continue;
      Edges later(end, run.end());
      run.erase(end, run.end());
      due.push_back(std::exchange(run, std::move(later)));
    }
    std::erase_if(track.waiting, [](const Edges& run) { return run.empty(); });
    merge_runs(due);
    for (const uint64_t edge : due.front()) {
      track.advance(time_of(edge), time_);
      track.open[edge >> 1 & 3] += (edge & 1) != 0 ? 1 : -1;
    }
    waiting_ -= due.front().size();
  }
}

void IntervalSweep::give_up_later_half() {
  constexpr size_t kSampleSize = 4096;
  const size_t stride = 1 + waiting_ / kSampleSize;
  Edges sample;
  for (const auto& [id, track] : tracks_) {
    for (const Edges& run : track.waiting) {
      for (size_t i = 0; i < run.size(); i += stride) sample.push_back(run[i]);
    }
  }
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  pass_end_ = time_of(*middle);

  waiting_ = 0;
  for (auto& [id, track] : tracks_) {
    for (Edges& run : track.waiting) {
      run = Edges(run.begin(), std::ranges::lower_bound(run, first_edge_at(pass_end_)));
      waiting_ += run.size();
    }
  }
}

bool IntervalSweep::finish_pass() {
  settle(pass_end_);
  for (auto& [id, track] : tracks_) {
    track.advance(pass_end_, time_);
    track.open = {};
  }
  pass_start_ = pass_end_.exchange(time_.wall().end);
  settle_at_ = 0;
  return pass_start_ < time_.wall().end;
}

TrackTimes IntervalSweep::times(TrackId id) const {
  const auto found = tracks_.find(id);
  return found == tracks_.end() ? TrackTimes{.idle = time_.recorded_ns()} : found->second.times;
}

std::vector<IntervalSweep::TrackId> IntervalSweep::tracks() const {
  std::vector<TrackId> ids;
  for (const auto& [id, track] : tracks_) ids.push_back(id);
  return ids;
}

}  // namespace warpglass::analysis
