#pragma once

#include <string>
#include <vector>

namespace warpglass::collect {

// Starts a program that this process's wait() never finds and that causes no SIGCHLD. It has a session of its own, all
// signals blocked, `errors` as its standard error, and no other descriptor of ours. Returns 0 or an errno.
int start_unseen(const std::vector<std::string>& command, const std::vector<std::string>& environment, int errors);

}  // namespace warpglass::collect
