#pragma once

#include <unistd.h>

namespace warpglass::collect::cuda {

// Children made by fork or vfork inherit our handlers, but neither CUPTI's state nor the thread that flushes.
inline pid_t traced_pid = 0;
inline bool is_traced_process() { return getpid() == traced_pid; }

}  // namespace warpglass::collect::cuda
