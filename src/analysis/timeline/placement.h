// Where on the timeline each row of a frame goes. It depends on that frame alone, so it is the same each time.
#pragma once

#include <memory>
#include <span>

#include "analysis/timeline/marks.h"

namespace warpglass::analysis::timeline {

// Both are in the order in which they are shown.
enum class Owner : uint8_t { kProcess, kDevice, kThread };
enum class Topic : uint8_t {
  kCriticalPath,
  kProfiler,
  kRanges,
  kOperators,
  kAnnotations,
  kStartEndRanges,
  kMarks,
  kCalls,
  kGraphs,
  kStream,
  kLoads,
  kMigrations,
  kPageFaults,
  kSamples,
  kCounter,      // its value holds until the next sample
  kRateCounter,  // its value holds for the sample's own span
};

struct TrackKey {
  int64_t process = kNull;  // NULL for a counter of a whole GPU
  Owner owner = Owner::kProcess;
  int64_t owner_id = kNull;  // the device or thread
  Topic topic = Topic::kRanges;
  int64_t stream = kNull;
  std::string_view name;
  std::string_view unit;

  bool is_counter() const { return topic >= Topic::kCounter; }
  auto operator<=>(const TrackKey&) const = default;
};

// One frame's part of a row of a track. Its events do not overlap, unless more do than a track has room for.
struct Lane {
  uint32_t track;  // in the frame's `tracks`
  uint32_t depth;
  uint32_t overflow;  // 0, or more for events that overlap others of their depth

  auto operator<=>(const Lane&) const = default;
};

// The events of one name on one track.
struct Tally {
  uint32_t track;
  const Label* label;
  int64_t count = 0;
  double total_ns = 0;
  double inside_ns = 0;  // of the span that was asked for
  int64_t shortest_ns = INT64_MAX;
  int64_t longest_ns = 0;
  Span span{INT64_MAX, INT64_MIN};

  [[gnu::always_inline]] void add(const Tally& other) {
    count += other.count;
    total_ns += other.total_ns;
    inside_ns += other.inside_ns;
    shortest_ns = std::min(shortest_ns, other.shortest_ns);
    longest_ns = std::max(longest_ns, other.longest_ns);
    span = span.joined(other.span);
  }
};

class PlacedFrame {
 public:
  // A damaged frame has no rows.
  PlacedFrame(const report::Report& report, const report::FrameInfo& info);

  size_t rows() const { return lane_of_row.size(); }
  const Label& label(size_t row) const { return labels[of_shape_[frame_->shapes[row]].label]; }
  Mark mark(size_t row) const { return Mark::of(starts[row], ends[row], &label(row)); }
  uint32_t track(size_t row) const { return lanes[lane_of_row[row]].track; }
  // Of the events that overlap `span`.
  std::vector<Tally> tallies(Span span = {}) const;
  size_t memory_bytes() const;

  std::vector<TrackKey> tracks;
  std::vector<Lane> lanes;
  std::vector<Label> labels;
  // A frame has either events or readings.
  std::span<const int64_t> starts;
  std::span<const int64_t> ends;
  std::vector<uint32_t> lane_of_row;
  std::vector<std::vector<Reading>> readings;  // by lane

 private:
  struct Shape {
    uint32_t lane;  // the first of its depth
    uint32_t label;
  };

  void place_events();
  void place_readings();

  std::shared_ptr<const report::Frame> frame_;
  std::vector<Shape> of_shape_;
};

// The tables whose rows are shown.
std::span<const report::Table* const> shown_tables();

}  // namespace warpglass::analysis::timeline
