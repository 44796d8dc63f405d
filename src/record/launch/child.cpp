#include "record/launch/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "record/launch/signal_relay.h"

namespace warpglass::record {

Child::Child(const std::vector<std::string>& command, const Setup& setup) {
  signal(SIGCHLD, SIG_DFL);  // if it was ignored, the exit status would be thrown away
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) {
    const int source = setup.streams[stream];
    if (source == kNothing) posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    if (source >= 0) posix_spawn_file_actions_adddup2(&actions, source, stream);
  }
  sigset_t blocked = caught_signals();
  sigdelset(&blocked, SIGCHLD);
  sigdelset(&blocked, SIGALRM);
  if (!setup.deaf) sigemptyset(&blocked);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&pid_, words.front(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run {}: {}; install it, or put it on PATH", command.front(), errno_text(error));
}

Child::~Child() {
  if (status_) return;
  kill(pid_, SIGKILL);
  wait();
}

std::optional<int> Child::collect(int flags) {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, flags) == pid_)
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_;
}

std::optional<int> Child::status_if_ended() { return collect(WNOHANG); }

int Child::wait() {
  while (!collect(0) && errno == EINTR) {
  }
  return status_.value_or(-1);
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

ChildOutput output_of(const std::vector<std::string>& command, int errors) {
  auto [from_child, to_us] = make_pipe();
  Child child(command, {{Child::kNothing, to_us.get(), errors}});
  to_us = {};
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t got = 0; (got = read(from_child.get(), block.data(), block.size())) > 0;) text.append(block.data(), got);
  return {child.wait(), text};
}

}  // namespace warpglass::record
