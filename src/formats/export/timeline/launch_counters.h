#pragma once

#include <functional>
#include <memory>

#include "formats/export/tables.h"
#include "formats/export/timeline/event.h"

namespace warpglass::exporter {

// The hardware counters that were measured on single launches. Estimates are of no one launch, and are not among them.
class LaunchCounters {
 public:
  explicit LaunchCounters(const Job& job);

  // Those of a kernel, or of the measurement of a whole graph. Other events have none. A name ends in its unit.
  void for_each(const Event& event, const std::function<void(std::string_view name, double value)>& visit);

 private:
  const Job& job_;
  Frames frames_;
  // The frame last read, which mostly holds the next launch's too.
  const report::FrameInfo* held_info_ = nullptr;
  std::shared_ptr<const report::Frame> held_;
};

}  // namespace warpglass::exporter
