#include "formats/export/timeline/lanes.h"

#include <limits>

namespace warpglass::exporter {

size_t Lanes::begin(const Track& track, int64_t start, int64_t end, uint32_t tag) {
  const size_t lane = choose(track, start, end);
  open_[lane].push_back({end, tag});
  return lane;
}

size_t Lanes::instant(const Track& track, int64_t time) { return choose(track, time, time); }

void Lanes::finish() {
  for (; finished_lanes_ < open_.size(); ++finished_lanes_) {
    advance(finished_lanes_, std::numeric_limits<int64_t>::max());
  }
  tracks_.clear();
}

size_t Lanes::choose(const Track& track, int64_t start, int64_t end) {
  constexpr size_t kMostSearched = 16;
  auto& [searched, others] = tracks_[track];
  for (const size_t lane : searched) {
    advance(lane, start);
    if (open_[lane].empty() || (!track.is_stream() && end <= open_[lane].back().end)) return lane;
  }
  if (searched.size() < kMostSearched) return searched.emplace_back(add_lane(track, searched.empty()));

  const bool reuses = !others.empty() && others.top().first <= start;
  const size_t lane = reuses ? others.top().second : add_lane(track, false);
  if (reuses) others.pop();
  advance(lane, start);
  others.emplace(end, lane);
  return lane;
}

size_t Lanes::add_lane(const Track& track, bool first) {
  open_.emplace_back();
  on_lane_(open_.size() - 1, track, first);
  return open_.size() - 1;
}

void Lanes::advance(size_t lane, int64_t time) {
  for (std::vector<Slice>& open = open_[lane]; !open.empty() && open.back().end <= time; open.pop_back()) {
    on_end_(lane, open.back().end, open.back().tag);
  }
}

}  // namespace warpglass::exporter
