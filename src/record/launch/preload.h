// Getting the collector in before the program starts, as --cpu and most sources but CUDA and NVTX need.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "record/launch/diagnosis.h"
#include "record/options.h"

namespace warpglass::record {

// Adds what those options need to the program's environment. Throws Error if a library cannot be preloaded.
void add_preload_variables(const Options& options, std::map<std::string, std::string>& variables);

// The same for one library of ours, by its file name.
void preload_only(const char* library, std::map<std::string, std::string>& variables);

// Why those options recorded nothing, if they did not.
std::vector<Note> explain_unused_preload(const Options& options, const Sightings& seen);

}  // namespace warpglass::record
