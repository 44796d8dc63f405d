#pragma once

namespace warpglass::check::runtime {

// Tells `check` of the error that CUDA's runtime library still holds for this thread, which the program never fetched.
void report_last_error();

}  // namespace warpglass::check::runtime
