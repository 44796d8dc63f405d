#pragma once

#include "record/container/run_command.h"

namespace warpglass::cli {

// All that the container would run. It asks the engine about the image and, unless this is a dry run, may pull it.
record::Words program_of(const record::RunCommand& command, bool dry_run);

}  // namespace warpglass::cli
