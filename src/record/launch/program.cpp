#include "record/launch/program.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

#include "base/error.h"

namespace warpglass::record {
namespace {

[[noreturn]] void run_when_released(int link, const std::string& file, const std::vector<std::string>& command,
                                    const std::map<std::string, std::string>& variables) {
  char go = 0;
  if (read(link, &go, 1) != 1) _exit(0);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(file.empty() ? words[0] : file.c_str(), words.data());
  const int error = errno;
  send(link, &error, sizeof error, MSG_NOSIGNAL);
  _exit(0);
}

}  // namespace

Program::Program(const std::string& file, const std::vector<std::string>& command,
                 const std::map<std::string, std::string>& variables) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0 || (pid_ = fork()) < 0) {
    throw Error("cannot start a process: {}", errno_text(errno));
  }
  close(ends[pid_ == 0 ? 0 : 1]);
  if (pid_ == 0) run_when_released(ends[1], file, command, variables);
  link_ = Descriptor(ends[0]);
  signal(SIGCHLD, SIG_DFL);  // if it was ignored, the exit status would be thrown away
}

Program::~Program() {
  if (released_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

int Program::release() {
  send(link_.get(), "!", 1, MSG_NOSIGNAL);
  int error = 0;
  // A successful exec closes the other end.
  while (read(link_.get(), &error, sizeof error) < 0 && errno == EINTR) {
  }
  released_ = error == 0;
  return error;
}

bool Program::has_ended() {
  siginfo_t child{};
  return waitid(P_PID, pid_, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid != 0;
}

Program::Exit Program::collect() {
  int status = 0;
  rusage usage{};
  wait4(pid_, &status, 0, &usage);
  return {status, spool::usage_of(usage)};
}

std::string why_not_run(const std::string& name, int error) {
  std::string why = fmt::format("cannot run {}: {}", name, errno_text(error));
  if (error != ENOENT || name.find('/') != std::string::npos) return why;
  return why + (access(name.c_str(), X_OK) == 0 ? "; for the file in this folder, write ./" + name
                                                : "; install it, or put it on PATH");
}

}  // namespace warpglass::record
