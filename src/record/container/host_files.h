#pragma once

#include "record/container/run_command.h"
#include "record/options.h"

namespace warpglass::record {

// Where a container sees Warpglass.
constexpr const char* kMountedRoot = "/.warpglass";

// What a container needs from this machine to record with those options: Warpglass itself, those of NVIDIA's files that
// it may not carry, and the capability for counters.
RunCommand::Additions needs_of(const Options& options);

}  // namespace warpglass::record
