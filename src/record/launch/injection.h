// Getting the collector into the program.
#pragma once

#include <map>
#include <string>

#include "record/options.h"

namespace warpglass::record {

// Where this build's collector library should be: in ../lib from the running program.
std::string collector_path();
// What to do if it is not there.
std::string missing_library_fix();

// The environment variables that load the collector and tell it what to do.
std::map<std::string, std::string> injection_variables(const Options& options, const std::string& socket);

}  // namespace warpglass::record
