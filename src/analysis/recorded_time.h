#pragma once

#include <array>
#include <vector>

#include "analysis/frame_rows.h"

namespace warpglass::analysis {

// The tables of what runs on a GPU. Of graph launches only those with NULL `nodes` are not also in the others.
inline constexpr std::array<const report::Table*, 4> kGpuWorkTables = {
    &report::Kernels::kTable, &report::Copies::kTable, &report::Memsets::kTable, &report::GraphLaunches::kTable};

// The time that a run covers, and the parts of it in which recording was on.
class RecordedTime {
 public:
  // A GPU works through its queue after the CPU, so a window shows a later stretch of its time.
  enum class Side { kCpu, kGpu };

  // Both are cut to `limits`.
  RecordedTime(const report::Report& report, Span limits, Side side = Side::kCpu);

  Span wall() const { return wall_; }
  int64_t wall_ns() const { return wall_.end - wall_.start; }
  int64_t recorded_ns() const { return between(wall_.start, wall_.end); }

  // How much of the time from `start` to `end`, both within wall(), was recorded.
  int64_t between(int64_t start, int64_t end) const { return whole_ ? end - start : before(end) - before(start); }
  // The same for any span: what is outside wall() does not count.
  int64_t part_of(int64_t start, int64_t end) const {
    return between(std::clamp(start, wall_.start, wall_.end), std::clamp(end, wall_.start, wall_.end));
  }

 private:
  int64_t before(int64_t time) const;

  Span wall_;
  bool whole_ = false;
  std::vector<Span> windows_;             // in order, and apart
  std::vector<int64_t> recorded_before_;  // each window
};

}  // namespace warpglass::analysis
