// What a timeline draws, at any resolution. Time is cut into bins of 2^shift ns, counted from 0, and what starts in one
// bin is merged. Merging twice gives the same as merging once at the coarser shift, so a picture does not depend on the
// level of the index that it came from.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/frame_rows.h"

namespace warpglass::analysis::timeline {

using report::kNull;

constexpr int kCoarsestShift = 60;

struct Label {
  std::string_view text;
  std::string_view kind;  // `kernel`, `copy`, `call` and so on; a range's is its own
  int64_t color = kNull;  // as the program gave it
  std::string_view home;  // for a step of the critical path, the id of the track that it is on

  auto operator<=>(const Label&) const = default;
};

// One event, or several with the label of the longest.
struct Mark {
  int64_t start;
  int64_t end;
  int64_t busy;  // the sum of their durations
  const Label* label;
  float longest;
  uint32_t count;

  static Mark of(int64_t start, int64_t end, const Label* label) {
    return {start, end, end - start, label, static_cast<float>(end - start), 1};
  }

  // A long event is not merged with the short ones that start in its bin.
  bool is_long(float bin_ns) const { return longest >= bin_ns; }

  void absorb(const Mark& later) {
    end = std::max(end, later.end);
    busy = static_cast<int64_t>(std::min<uint64_t>(static_cast<uint64_t>(busy) + later.busy, INT64_MAX));
    count += later.count;
    if (later.longest > longest) {
      longest = later.longest;
      label = later.label;
    }
  }
};

// One sample of a counter, or several.
struct Reading {
  int64_t start;
  int64_t end;
  float low;
  float high;
  float mean;
  float last;
  uint32_t count;

  static Reading of(int64_t start, int64_t end, double value) {
    const auto each = static_cast<float>(value);
    return {start, end, each, each, each, each, 1};
  }

  static bool is_long(float /*bin_ns*/) { return false; }

  void absorb(const Reading& later) {
    end = std::max(end, later.end);
    low = std::min(low, later.low);
    high = std::max(high, later.high);
    count += later.count;
    mean += (later.mean - mean) * (static_cast<float>(later.count) / static_cast<float>(count));
    last = later.last;
  }
};

// Takes marks or readings in the order of their starts, and keeps at most two for each bin.
template <class T>
class Merger {
 public:
  explicit Merger(int shift) : shift_(shift), bin_ns_(static_cast<float>(int64_t{1} << shift)) {}

  [[gnu::always_inline]] void add(const T& item) {
    Open& open = open_[item.is_long(bin_ns_) ? 1 : 0];
    const int64_t bin = item.start >> shift_;
    if (bin == open.bin) {
      items_[open.index].absorb(item);
    } else {
      open = {bin, items_.size()};
      items_.push_back(T(item));  // a copy, so that `item` can stay in registers
    }
  }

  std::vector<T> take() && { return std::move(items_); }

 private:
  struct Open {
    int64_t bin = kNull;
    size_t index = 0;
  };

  int shift_;
  float bin_ns_;
  Open open_[2];
  std::vector<T> items_;
};

template <class T>
std::vector<T> merged(const std::vector<T>& items, int shift) {
  Merger<T> merger(shift);
  for (const T& item : items) merger.add(item);
  return std::move(merger).take();
}

// The least shift at which `ns` takes no more than about `bins` bins.
inline int shift_for(int64_t ns, int64_t bins) {
  int shift = 0;
  while (shift < kCoarsestShift && (ns >> shift) > bins) ++shift;
  return shift;
}

// A stretch of time, and how finely it is to be drawn.
struct View {
  Span span;
  int shift = 0;

  // Widened to whole bins, and made coarser if it has more of them than any screen has pixels.
  static View of(Span span, int64_t shift) {
    constexpr int64_t kFarthest = int64_t{1} << 61;
    constexpr int64_t kMostBins = 32'768;
    const int64_t start = std::clamp(span.start, -kFarthest, kFarthest);
    const int64_t end = std::clamp(span.end, start, kFarthest);
    const auto kept = static_cast<int>(std::clamp<int64_t>(shift, shift_for(end - start, kMostBins), kCoarsestShift));
    return {{start >> kept << kept, ((end >> kept) + 1) << kept}, kept};
  }

  bool touches(int64_t start, int64_t end) const { return start < span.end && end >= span.start; }
};

}  // namespace warpglass::analysis::timeline
