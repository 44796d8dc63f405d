// Recording by environment variables alone: the collector's side of spool/own_recorder.h.
#pragma once

#include <map>
#include <string>

namespace warpglass::collect {

// If the user has asked for that, starts a recorder for this process and returns the variables that `record` would have
// set. The process's own environment stays as it is. If that fails it says why, and returns none.
std::map<std::string, std::string> start_own_recorder();

}  // namespace warpglass::collect
