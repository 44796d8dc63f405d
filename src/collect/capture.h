// Windows that the program opens itself, with cudaProfilerStart or a named range. Each process has its own.
#pragma once

#include <string>

namespace warpglass::collect {

// The window is open while anything holds it. Tracing is on by the time hold_window() returns.
void hold_window();
void release_window();
bool window_is_held();

// The NVTX range that `record` has named, which holds the window or else lets launches be measured. Null if none.
const std::string* watched_range();
void enter_watched_range();
void leave_watched_range();
bool inside_measured_range();

// Whether CUDA should be traced now, by the program's windows or by `record`'s orders.
bool window_is_open();

// `listener` is called, on the thread that made the change, whenever the program opens or closes its window.
void watch_window(void (*listener)());

}  // namespace warpglass::collect
