#include "collect/cuda/last_words.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "collect/attachment.h"
#include "collect/cuda/flusher.h"
#include "collect/cuda/process.h"
#include "collect/guard.h"
#include "collect/redirect.h"

namespace warpglass::collect::cuda {
namespace {

std::atomic<bool> dying = false;

void flush(bool ending) {
  if (!is_traced_process()) return;
  const Unobserved unobserved;
  flush_and_wait(ending);
}

void on_fatal_signal(int number) {
  struct sigaction current{};
  // A handler installed over ours may pass the signal on, which it would not have done to the default action.
  if (sigaction(number, nullptr, &current) != 0 || current.sa_handler != on_fatal_signal) return;
  if (is_traced_process()) dying = true;
  flush(true);
  announce_exit();
  signal(number, SIG_DFL);
  // Now, since after a sigsuspend or ppoll the program's own mask would block it again.
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(number);
}

[[noreturn]] void replace_exit(int status) {
  wait_if_dying();
  flush(true);
  announce_exit();
  _exit(status);
}

// The program goes on if exec fails, so tracing must too.
template <auto kExec, class... Arguments>
int replace_exec(Arguments... arguments) {
  flush(false);
  return kExec(arguments...);
}

// To the program our handler is the default action that it stands for.
int replace_sigaction(int number, const struct sigaction* action, struct sigaction* previous) {
  const int result = sigaction(number, action, previous);
  if (result == 0 && previous != nullptr && previous->sa_handler == on_fatal_signal) *previous = {};
  return result;
}

sighandler_t replace_signal(int number, sighandler_t handler) {
  const sighandler_t previous = signal(number, handler);
  return previous == on_fatal_signal ? SIG_DFL : previous;
}

}  // namespace

void wait_if_dying() {
  while (dying && is_traced_process()) pause();
}

void flush_before_sudden_ends() {
  using Words = char* const*;
  redirect(std::to_array<Redirection>({
      {"_exit", _exit, replace_exit},
      {"_Exit", _Exit, replace_exit},
      {"execv", execv, replace_exec<execv, const char*, Words>},
      {"execvp", execvp, replace_exec<execvp, const char*, Words>},
      {"execve", execve, replace_exec<execve, const char*, Words, Words>},
      {"execvpe", execvpe, replace_exec<execvpe, const char*, Words, Words>},
      {"sigaction", sigaction, replace_sigaction},
      {"signal", signal, replace_signal},
  }));
  if (traced_pid == 1) return;  // the default action does nothing to a namespace's first process
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_fatal_signal;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
}

}  // namespace warpglass::collect::cuda
