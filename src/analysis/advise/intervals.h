#pragma once

#include <algorithm>
#include <vector>

#include "analysis/frame_rows.h"

namespace warpglass::analysis::advise {

// A union of spans of time.
class Intervals {
 public:
  Intervals() = default;
  // Spans at most `bridged_ns` apart become one.
  explicit Intervals(std::vector<Span> spans, int64_t bridged_ns = 0) {
    std::ranges::sort(spans, {}, &Span::start);
    for (const Span& span : spans) {
      if (!spans_.empty() && span.start - bridged_ns <= spans_.back().end) {
        spans_.back().end = std::max(spans_.back().end, span.end);
      } else {
        before_.push_back(spans_.empty() ? 0 : before_.back() + (spans_.back().end - spans_.back().start));
        spans_.push_back(span);
      }
    }
  }

  bool empty() const { return spans_.empty(); }

  // How much of the time from `start` to `end` it covers.
  int64_t within(int64_t start, int64_t end) const {
    if (end <= start || empty() || end <= spans_.front().start || start >= spans_.back().end) return 0;
    return until(end) - until(start);
  }

  // Calls `visit` with each part of the span that it does not cover.
  template <class Visit>
  void for_each_gap(Span span, Visit visit) const {
    auto next = std::ranges::upper_bound(spans_, span.start, {}, &Span::end);
    for (; next != spans_.end() && next->start < span.end; span.start = next++->end) {
      if (span.start < next->start) visit(Span{span.start, next->start});
    }
    if (span.start < span.end) visit(span);
  }

 private:
  int64_t until(int64_t time) const {
    const size_t begun = std::ranges::upper_bound(spans_, time, {}, &Span::start) - spans_.begin();
    if (begun == 0) return 0;
    return before_[begun - 1] + (std::min(time, spans_[begun - 1].end) - spans_[begun - 1].start);
  }

  std::vector<Span> spans_;      // in order, and apart
  std::vector<int64_t> before_;  // the time covered before each
};

}  // namespace warpglass::analysis::advise
