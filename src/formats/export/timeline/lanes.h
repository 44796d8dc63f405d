#pragma once

#include <functional>
#include <map>
#include <queue>
#include <vector>

#include "formats/export/timeline/event.h"

namespace warpglass::exporter {

// Viewers hide or refuse slices that overlap without nesting, so each track gets as many lanes as it needs for none
// to. Work in a stream does not even nest. Slices must come in Timeline::visit's order.
class Lanes {
 public:
  // Lanes are numbered from 0 across all tracks. `first` is whether it is its track's first.
  using OnLane = std::function<void(size_t lane, const Track& track, bool first)>;
  // Called for each slice once its lane has reached its end, innermost first.
  using OnEnd = std::function<void(size_t lane, int64_t time, uint32_t tag)>;
  Lanes(OnLane on_lane, OnEnd on_end) : on_lane_(std::move(on_lane)), on_end_(std::move(on_end)) {}

  // Both return the lane.
  size_t begin(const Track& track, int64_t start, int64_t end, uint32_t tag = 0);
  size_t instant(const Track& track, int64_t time);
  // Ends all slices and forgets the tracks.
  void finish();

 private:
  struct Slice {
    int64_t end;
    uint32_t tag;
  };
  using Free = std::pair<int64_t, size_t>;  // from when a lane is
  struct OfTrack {
    std::vector<size_t> searched;                                         // the first few, which are tried in order
    std::priority_queue<Free, std::vector<Free>, std::greater<>> others;  // with one slice at a time
  };

  size_t choose(const Track& track, int64_t start, int64_t end);
  size_t add_lane(const Track& track, bool first);
  void advance(size_t lane, int64_t time);

  OnLane on_lane_;
  OnEnd on_end_;
  std::map<Track, OfTrack> tracks_;
  std::vector<std::vector<Slice>> open_;  // by lane
  size_t finished_lanes_ = 0;
};

}  // namespace warpglass::exporter
