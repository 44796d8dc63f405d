// A made-up training loop, shaped like a PyTorch one, for measuring readers at any size.
#pragma once

#include <cstdint>

#include "report/writer.h"

namespace warpglass::bench {

struct RunSize {
  int64_t launches = 0;         // kernels, each with its call
  int64_t processes = 1;        // they share the launches, and have a GPU each
  int64_t distinct_ranges = 0;  // further ranges, each with a name of its own
  int64_t seed = 1;
};

// Returns the number of events written. The same size gives the same rows.
int64_t write_training_run(const RunSize& size, report::Writer& writer);

}  // namespace warpglass::bench
