// The commands, each defined in the file of its name.
#pragma once

#include "cli/command_line.h"

namespace warpglass::cli {}  // namespace warpglass::cli
