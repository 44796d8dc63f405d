#include "analysis/timeline/digest.h"

namespace warpglass::analysis::timeline {
namespace {

constexpr size_t kKeptWhole = 32;  // a frame of so few rows is never decoded again
constexpr size_t kDenseLanes = 4;  // a frame with more of them is kept more coarsely
constexpr int kShiftBetweenLevels = 2;

std::vector<std::vector<Mark>> marks_by_lane(const PlacedFrame& frame, int shift) {
  std::vector<Merger<Mark>> mergers(frame.lanes.size(), Merger<Mark>(shift));
  for (size_t row = 0; row < frame.rows(); ++row) mergers[frame.lane_of_row[row]].add(frame.mark(row));
  std::vector<std::vector<Mark>> marks;
  for (Merger<Mark>& merger : mergers) marks.push_back(std::move(merger).take());
  return marks;
}

template <class T>
size_t total_size(const std::vector<std::vector<T>>& lanes) {
  size_t size = 0;
  for (const std::vector<T>& lane : lanes) size += lane.size();
  return size;
}

// Makes the lanes coarser until they fit, and returns their shift.
template <class T>
int fit(std::vector<std::vector<T>>& lanes, int shift, size_t most) {
  while (shift < kCoarsestShift && total_size(lanes) > most + 4 * lanes.size()) {
    ++shift;
    for (std::vector<T>& lane : lanes) lane = merged(lane, shift);
  }
  return shift;
}

template <class T>
void fill(Piece& piece, Levels<T>& levels, const std::vector<T>& finest, int shift) {
  for (const T& item : finest) {
    piece.span = piece.span.joined({item.start, item.end});
    piece.count += item.count;
  }
  // A lane in which nothing was merged is exact at any zoom.
  levels.finest_first.push_back({piece.count == std::ssize(finest) ? 0 : shift, finest});
  while (levels.coarsest().size() > 4 && (shift += kShiftBetweenLevels) <= kCoarsestShift) {
    const std::vector<T> coarser = merged(levels.coarsest(), shift);
    if (2 * coarser.size() <= levels.coarsest().size()) levels.finest_first.push_back({shift, coarser});
  }
}

}  // namespace

std::string_view LabelPool::keep_locked(std::string_view text) {
  const auto found = texts_.find(text);
  return found != texts_.end() ? *found : *texts_.emplace(text).first;
}

std::string_view LabelPool::keep(std::string_view text) {
  const std::lock_guard lock(mutex_);
  return keep_locked(text);
}

const Label* LabelPool::keep(const Label& label) {
  const std::lock_guard lock(mutex_);
  const auto found = labels_.find(label);
  if (found != labels_.end()) return &*found;
  return &*labels_.insert({keep_locked(label.text), keep_locked(label.kind), label.color, keep_locked(label.home)})
               .first;
}

Digest::Digest(const PlacedFrame& frame, size_t events_in_a_mark, LabelPool& pool) : tracks(frame.tracks) {
  for (TrackKey& track : tracks) {
    track.name = pool.keep(track.name);
    track.unit = pool.keep(track.unit);
  }
  for (const Lane& lane : frame.lanes) pieces.push_back({lane});
  if (pieces.empty()) return;

  const size_t rows = frame.starts.size();
  const size_t bins = std::max(kKeptWhole / kDenseLanes, rows / events_in_a_mark);
  int shift =
      rows <= kKeptWhole ? 0 : shift_for(frame.starts.back() - frame.starts.front(), static_cast<int64_t>(bins));
  if (!frame.readings.empty()) {
    std::vector<std::vector<Reading>> lanes;
    for (const std::vector<Reading>& lane : frame.readings) lanes.push_back(merged(lane, shift));
    shift = fit(lanes, shift, kDenseLanes * bins);
    for (size_t lane = 0; lane < lanes.size(); ++lane) fill(pieces[lane], pieces[lane].readings, lanes[lane], shift);
    tallies.emplace();
    return;
  }

  std::vector<const Label*> kept(frame.labels.size());
  const auto keep = [&](const Label*& label) {
    const Label*& pooled = kept[label - frame.labels.data()];
    label = pooled = pooled != nullptr ? pooled : pool.keep(*label);
  };
  std::vector<std::vector<Mark>> lanes = marks_by_lane(frame, shift);
  shift = fit(lanes, shift, kDenseLanes * bins);
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    for (Mark& mark : lanes[lane]) keep(mark.label);
    fill(pieces[lane], pieces[lane].marks, lanes[lane], shift);
  }
  if (frame.labels.size() > bins) return;
  if (std::vector<Tally> all = frame.tallies(); all.size() <= 2 * bins) {
    for (Tally& tally : all) keep(tally.label);
    tallies.emplace(all.begin(), all.end());
  }
}

}  // namespace warpglass::analysis::timeline
