#include "record/job/front.h"

#include <sys/wait.h>
#include <unistd.h>

#include "record/launch/signal_relay.h"

namespace warpglass::record {
namespace {

[[noreturn]] void be_front(pid_t child, const sigset_t& caught) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int number = sigwaitinfo(&caught, nullptr);
    if (number > 0 && number != SIGCHLD) kill(child, number);
  }
  _exit(WIFSIGNALED(status) ? die_of(WTERMSIG(status)) : WEXITSTATUS(status));
}

}  // namespace

int32_t step_behind_front() {
  const sigset_t caught = caught_signals();
  sigset_t mask;
  sigprocmask(SIG_BLOCK, &caught, &mask);
  const auto on_child = signal(SIGCHLD, SIG_DFL);
  const pid_t front = getpid();
  const pid_t child = fork();
  if (child > 0) be_front(child, caught);
  signal(SIGCHLD, on_child);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  return child == 0 ? front : 0;
}

void release_signals() {
  const sigset_t caught = caught_signals();
  const timespec at_once{};
  while (sigtimedwait(&caught, nullptr, &at_once) > 0) {
  }
  sigprocmask(SIG_UNBLOCK, &caught, nullptr);
}

}  // namespace warpglass::record
