// Aligns the hosts of a job by their messages and barriers. See docs/clusters.md.
#pragma once

#include "report/report.h"

namespace warpglass::report {

struct AlignedClocks {
  std::vector<std::shared_ptr<const ClockCorrection>> by_file;  // empty if there is nothing to align
  std::vector<FrameInfo> frames;                                // of `clock_corrections`
};

AlignedClocks align_clocks(const Report& report);

}  // namespace warpglass::report
