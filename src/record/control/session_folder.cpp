#include "record/control/session_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "record/output/recording.h"
#include "spool/handshake.h"

namespace warpglass::record {
namespace {

constexpr size_t kMaxNameSize = 32;

// The same for every shell, unless neither of the first two can be used.
std::vector<std::string> candidate_folders() {
  std::vector<std::string> folders = {"/tmp", "/dev/shm"};
  if (const char* temporary = std::getenv("TMPDIR"); temporary != nullptr && *temporary == '/')
    folders.emplace_back(temporary);
  for (std::string& folder : folders) folder += fmt::format("/warpglass-{}", geteuid());
  return folders;
}

bool is_ours(const std::string& folder) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool is_listening(const std::string& path) {
  const Descriptor probe(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const sockaddr_un address = spool::socket_address(path);
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN;
}

void check_name(const std::string& name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (name.size() > kMaxNameSize || !std::all_of(name.begin(), name.end(), plain)) {
    throw Error("--session: a name has up to {} letters, digits, '-' and '_'", kMaxNameSize);
  }
  for (const SessionEntry& session : running_sessions()) {
    if (session.name == name)
      throw Error("--session: process {} is recording as '{}'; choose another name", session.pid, name);
  }
}

}  // namespace

// Other users may enter the folder but not list it. So a worker that has changed its user can attach, by the random
// name in its environment, and nobody else can.
std::string new_session_socket(const std::string& name) {
  if (!name.empty()) check_name(name);
  for (const std::string& folder : candidate_folders()) {
    if (mkdir(folder.c_str(), 0700) == 0) chmod(folder.c_str(), 0711);
    std::string path = fmt::format("{}/{}.{}.{}", folder, getpid(), random_id(), name);
    if (is_ours(folder) && access(folder.c_str(), W_OK) == 0 && path.size() < sizeof sockaddr_un::sun_path) return path;
  }
  throw Error("cannot make a folder in /tmp or /dev/shm; set TMPDIR to a short path that can be written");
}

std::vector<SessionEntry> running_sessions() {
  std::vector<SessionEntry> sessions;
  for (const std::string& folder : candidate_folders()) {
    std::error_code error;
    if (!is_ours(folder)) continue;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      const std::string file = entry.path().filename();
      SessionEntry session{entry.path(), static_cast<int32_t>(std::strtol(file.c_str(), nullptr, 10)),
                           file.substr(file.rfind('.') + 1)};
      const bool seen = std::any_of(sessions.begin(), sessions.end(),
                                    [&](const SessionEntry& other) { return other.socket.ends_with(file); });
      if (seen) continue;
      if (is_listening(session.socket)) {
        sessions.push_back(std::move(session));
      } else if (kill(session.pid, 0) != 0 && errno == ESRCH) {
        std::filesystem::remove(entry.path(), error);
      }
    }
  }
  return sessions;
}

}  // namespace warpglass::record
