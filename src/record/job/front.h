// A launcher ends a failed job by killing each rank's process group, often with SIGKILL. So what it started becomes a
// mere front, and `record` goes on in a child that leaves the group and can finish its report.
#pragma once

#include <cstdint>

namespace warpglass::record {

// Returns in the child, with the front's pid; or with 0 if there can be no child. The front passes on the signals that
// it gets, and ends as the child does. Call it before any thread is started.
int32_t step_behind_front();

// Behind a front, record() leaves signals blocked. This drops those that have come since, and lets later ones act.
void release_signals();

}  // namespace warpglass::record
