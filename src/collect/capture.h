// Windows that the program opens itself, with cudaProfilerStart or a named range. Each process has its own.
#pragma once

namespace warpglass::collect {

// The window is open while anything holds it. Tracing is on by the time hold_window() returns.
void hold_window();
void release_window();
bool window_is_held();

// Whether CUDA should be traced now, by the program's windows or by `record`'s orders.
bool window_is_open();

// `listener` is called, on the thread that made the change, whenever the program opens or closes its window.
void watch_window(void (*listener)());

}  // namespace warpglass::collect
