#include "record/source/run_tool.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/file.h"

namespace warpglass::record {
namespace {

constexpr int kNiceness = 10;
constexpr size_t kMaxOutputBytes = size_t{512} << 20;
constexpr size_t kMaxComplaintBytes = 200;

Descriptor memory_file(std::string_view content) {
  Descriptor file(static_cast<int>(syscall(SYS_memfd_create, "warpglass", MFD_CLOEXEC)));
  const int error = file ? write_all(file.get(), content) : errno;
  if (error != 0) throw Error("could not be given its input: {}", errno_text(error));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

pid_t spawn(const std::vector<std::string>& command, const std::array<int, 3>& streams) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
  // In a group of its own, it is spared a Ctrl-C that is meant for the program.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, words.front(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("could not be run: {}", errno_text(error));
  setpriority(PRIO_PROCESS, pid, kNiceness);
  return pid;
}

// False if the end did not come in time.
bool read_to_end(int fd, std::string& output, Deadline deadline) {
  std::string block(size_t{64} << 10, '\0');
  while (output.size() < kMaxOutputBytes) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
    if (left.count() <= 0) break;
    pollfd readable{fd, POLLIN, 0};
    if (poll(&readable, 1, static_cast<int>(left.count())) <= 0) continue;
    const ssize_t got = read(fd, block.data(), block.size());
    if (got == 0) return true;
    if (got > 0) output.append(block, 0, got);
  }
  return false;
}

}  // namespace

std::string run_tool(const std::vector<std::string>& command, std::string_view input, Deadline deadline) {
  if (Deadline::clock::now() >= deadline) throw Error("ran out of time");
  const Descriptor given = memory_file(input);
  const Descriptor complaints = memory_file("");
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("could not be run: {}", errno_text(errno));
  const Descriptor from_tool(ends[0]);
  Descriptor to_us(ends[1]);
  const pid_t pid = spawn(command, {given.get(), to_us.get(), complaints.get()});
  to_us = {};

  std::string output;
  const bool finished = read_to_end(from_tool.get(), output, deadline);
  if (!finished) kill(-pid, SIGKILL);
  int status = 0;
  waitpid(pid, &status, 0);
  if (!finished) throw Error("ran out of time");
  if (status == 0) return output;
  const std::string complaint = read_at(complaints.get(), 0, kMaxComplaintBytes);
  throw Error("failed: {}", complaint.empty() ? "it gave no reason" : complaint.substr(0, complaint.find('\n')));
}

}  // namespace warpglass::record
