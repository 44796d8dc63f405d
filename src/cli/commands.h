// The commands. Each has a file of its own, but for `start` and `stop`.
#pragma once

#include "cli/command_line.h"

namespace warpglass::cli {

Action declare_record(Arguments& arguments);
Action declare_start(Arguments& arguments);
Action declare_stop(Arguments& arguments);
Action declare_stats(Arguments& arguments);
Action declare_query(Arguments& arguments);
Action declare_doctor(Arguments& arguments);

}  // namespace warpglass::cli
