// The commands, each defined in the file of its name.
#pragma once

#include "cli/command_line.h"

namespace warpglass::cli {
Action declare_stats(Arguments& arguments);
Action declare_query(Arguments& arguments);

}  // namespace warpglass::cli
