#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/frame_rows.h"
#include "formats/export/tables.h"
#include "formats/export/timeline/event.h"

namespace warpglass::exporter {

// A run's events, a process at a time. They are the rows of every table that has spans or samples, and a few instants.
class Timeline {
 public:
  explicit Timeline(const Job& job);

  // Those that have events, and last kNull if some events are of none.
  std::vector<int64_t> processes() const;
  // It holds every event and all the recorded time, and starts at 0 unless an event is earlier.
  analysis::Span extent() const { return extent_; }

  // By start; and of those that start together, what holds the others comes first.
  void visit(int64_t process, const std::function<void(const Event&)>& take) const;

 private:
  const Job& job_;
  std::map<int64_t, Frames> frames_;
  analysis::Span extent_{0, 0};
};

}  // namespace warpglass::exporter
