#pragma once

#include <string>

#include "training_run.h"

namespace warpglass::bench {

// As write_training_run(), but every process is a copy of the first, which is far quicker to write. A
// reader has as much to do. Returns the number of events.
int64_t write_copied_run(const RunSize& size, const std::string& path);

}  // namespace warpglass::bench
