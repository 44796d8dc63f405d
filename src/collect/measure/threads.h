// Tells the program's threads from those of the driver, CUPTI and the collector.
#pragma once

namespace warpglass::collect::measure {

// Once NVIDIA's libraries are loaded, and before they are used. Some of their threads have no name to go by.
void watch_library_threads();

// Whether the program has any but the calling one.
bool program_has_other_threads();

}  // namespace warpglass::collect::measure
