// Where running recordings keep their sockets, so that `start` and `stop` find them from any shell.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpglass::record {

struct SessionEntry {
  std::string socket;
  int32_t pid;
  std::string name;
};

// Throws Error if the name is unusable or taken, or no folder can be made.
std::string new_session_socket(const std::string& name);

// This user's recordings that are running. Sockets left by killed ones are removed.
std::vector<SessionEntry> running_sessions();

}  // namespace warpglass::record
