// What the index keeps of a frame: each lane at a few resolutions, the finest of which has about one mark for
// `events_in_a_mark` events. A view that needs more detail spans so few events that its frames can be decoded.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>

#include "analysis/timeline/placement.h"

namespace warpglass::analysis::timeline {

// Keeps one copy of each text and label, for as long as it lives. Any thread may call it.
class LabelPool {
 public:
  std::string_view keep(std::string_view text);
  const Label* keep(const Label& label);

 private:
  struct Hash {
    using is_transparent = void;
    size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
    size_t operator()(const Label& label) const { return (*this)(label.text) + label.color; }
  };
  std::string_view keep_locked(std::string_view text);

  std::mutex mutex_;
  std::unordered_set<std::string, Hash, std::equal_to<>> texts_;
  std::unordered_set<Label, Hash> labels_;
};

template <class T>
struct Levels {
  struct Level {
    int shift;
    std::vector<T> items;
  };
  std::vector<Level> finest_first;

  // The coarsest that is fine enough; null if none is.
  const std::vector<T>* at(int shift) const {
    const std::vector<T>* found = nullptr;
    for (const Level& level : finest_first) {
      if (level.shift <= shift) found = &level.items;
    }
    return found;
  }
  const std::vector<T>& coarsest() const { return finest_first.back().items; }
};

struct Piece {
  Lane lane;
  Span span{INT64_MAX, INT64_MIN};
  int64_t count = 0;  // the writer never leaves a shape without rows, but the format allows it
  Levels<Mark> marks;
  Levels<Reading> readings;
};

struct Digest {
  Digest(const PlacedFrame& frame, size_t events_in_a_mark, LabelPool& pool);

  std::vector<TrackKey> tracks;
  std::vector<Piece> pieces;                  // by lane
  std::optional<std::vector<Tally>> tallies;  // none if nearly every event has a name of its own
};

}  // namespace warpglass::analysis::timeline
