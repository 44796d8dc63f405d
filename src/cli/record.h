// `record`, for commands that run it on the user's behalf.
#pragma once

#include <string>
#include <vector>

#include "record/record.h"

namespace warpglass::cli {

// What `warpglass record WORDS` asks for. Throws Error.
record::Options record_options(const std::vector<std::string>& words);

// Returns the program's exit status, or dies of the signal that ended it.
int end_as_program(const record::Outcome& outcome);

}  // namespace warpglass::cli
