// The tree of processes, GPUs, threads and tracks, and which pieces of which frames make up each row.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "analysis/timeline/digest.h"

namespace warpglass::analysis::timeline {

struct PieceOfFrame {
  const Piece* piece;
  uint32_t frame;  // in Index::frames()
  uint32_t lane;
};
using Row = std::vector<PieceOfFrame>;  // by start

struct RowOfNode {
  uint32_t node = 0;
  uint32_t row = 0;
};

// A track, or a group of them.
struct Node {
  std::string id;  // depends only on what it shows, so that addresses keep working
  std::string title;
  std::string detail;
  std::string_view kind;  // `process`, `device`, `thread`, or a track's topic
  int level = 0;          // its children follow it, one level down
  TrackKey key;
  std::vector<Row> rows;           // none for a group
  std::vector<RowOfNode> summary;  // what it shows when it is folded, each over those after it
  int64_t events = 0;
  double busy_ns = 0;
  float low = 0;  // of a counter, and 0
  float high = 0;
};

// An event by its place in the report, and on the timeline.
struct EventId {
  uint32_t frame = 0;
  uint32_t row = 0;

  auto operator<=>(const EventId&) const = default;
};
struct Place {
  EventId id;
  RowOfNode at;
  Span span;
};

struct Layout {
  static constexpr size_t kActivityBins = 1024;

  // `digests` are those of the index's first frames.
  Layout(const report::Report& report, Span whole, std::span<const std::unique_ptr<Digest>> digests);

  // Null if there is none.
  const Node* find(const std::string& id) const;
  const Node* find(const TrackKey& key) const;
  Place place(const PlacedFrame& frame, EventId id) const;

  Span extent;
  std::vector<Node> nodes;
  size_t frames = 0;
  int64_t events = 0;
  std::vector<Span> unrecorded;  // between windows
  // For the minimap, over `extent`: time in GPU work, and the number of the threads' events.
  std::vector<double> gpu_activity;
  std::vector<double> cpu_activity;

  std::vector<std::vector<RowOfNode>> rows_of_lanes;   // by frame, then lane
  std::vector<std::vector<uint32_t>> nodes_of_tracks;  // by frame, then track
  std::unordered_map<std::string, uint32_t> by_id;
};

std::string track_id(const TrackKey& key);

}  // namespace warpglass::analysis::timeline
