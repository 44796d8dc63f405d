// How a process that nobody started under `record` gets a recorder of its own. See docs/containers.md.
//
// The collector runs `warpglass kAdoptCommand PID` with a socket as standard error. On that come any messages, and if
// all is well a NUL and then the variables that `record` would have set, each as NAME=VALUE and a NUL.
//
// When the process exits it connects to the abstract socket that kFarewellVariable names, sends its exit status as an
// int32_t, and waits. It gets the recorder's last messages once the report is finished.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdint>
#include <string_view>

namespace warpglass::spool {

// The user's: options of `record`.
constexpr const char* kRecordVariable = "WARPGLASS_RECORD";

constexpr const char* kAdoptCommand = "record-running";
constexpr const char* kFarewellVariable = "WARPGLASS_FAREWELL";
constexpr int32_t kUnknownStatus = -1;

inline sockaddr_un farewell_address(std::string_view name) {
  sockaddr_un address{AF_UNIX, {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

// All ones if it is not known.
inline ucred peer_of(int connection) {
  ucred peer{-1, ~uid_t{0}, ~gid_t{0}};
  socklen_t size = sizeof peer;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

}  // namespace warpglass::spool
