#pragma once

#include <cstdint>
#include <optional>

#include "spool/layout.h"

namespace warpglass::record {

// What /proc says of a process.
struct ProcessStatus {
  int64_t start_ticks;  // tells it from a later process with the same pid
  int64_t stack;        // changes with exec; 0 if unknown
  bool ended;
  spool::Usage usage;  // no resident memory once it has ended
  int32_t parent;
};

std::optional<ProcessStatus> read_process_status(int32_t pid);

}  // namespace warpglass::record
