#include "record/launch/signal_relay.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <initializer_list>

namespace warpglass::record {
namespace {

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

[[noreturn]] void be_witness(int link) {
  // Under another name, so that `pkill warpglass` is seen as meant for `record` alone.
  constexpr std::string_view kName = "wg-witness";
  const size_t size = read_file("/proc/self/cmdline").value_or("").size();
  std::memset(program_invocation_name, 0, size);
  if (size > kName.size()) kName.copy(program_invocation_name, kName.size());
  prctl(PR_SET_NAME, kName.data());
  for (int number = 0; read(link, &number, sizeof number) == sizeof number;) {
    // A sender may be going through the group's processes one by one.
    const timespec patience{0, 20'000'000};
    const sigset_t asked = set_of({number});
    const bool got = sigtimedwait(&asked, nullptr, &patience) == number;
    send(link, &got, sizeof got, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

sigset_t caught_signals() { return set_of({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD}); }

int die_of(int number) {
  prctl(PR_SET_DUMPABLE, 0);  // the program has left any core dump
  signal(number, SIG_DFL);
  const sigset_t only = set_of({number});
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(number);
  return 128 + number;
}

SignalRelay::SignalRelay(int32_t program, int32_t front) : program_(program), front_(front), group_(getpgrp()) {
  const sigset_t caught = caught_signals();
  sigprocmask(SIG_BLOCK, &caught, &before_);
  signals_ = Descriptor(signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK));
  // Failed writes must come back as errors.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);

  std::array<int, 2> ends{};
  if (program_ == 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_ = fork();
  close(ends[witness_ == 0 ? 0 : 1]);
  if (witness_ == 0) be_witness(ends[1]);
  if (front_ != 0) setsid();
  witness_link_ = Descriptor(ends[0]);
  const timeval patience{0, 500'000};
  setsockopt(witness_link_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

SignalRelay::~SignalRelay() {
  if (witness_ > 0) {
    kill(witness_, SIGKILL);
    waitpid(witness_, nullptr, 0);
  }
  for (signalfd_siginfo unused{}; read(signals_.get(), &unused, sizeof unused) > 0;) {
  }
  if (front_ == 0) sigprocmask(SIG_SETMASK, &before_, nullptr);
}

bool SignalRelay::witnessed(int number) const {
  bool got = false;
  return send(witness_link_.get(), &number, sizeof number, MSG_NOSIGNAL) > 0 &&
         read(witness_link_.get(), &got, sizeof got) > 0 && got;
}

void SignalRelay::relay() {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGCHLD || program_ == 0 || (front_ != 0 && static_cast<int32_t>(signal.ssi_pid) != front_)) continue;
    const bool reached_program = witnessed(number) && getpgid(program_) == group_;
    // What the program sends to its parent is not meant for itself.
    if (!reached_program && static_cast<int32_t>(signal.ssi_pid) != program_) kill(program_, number);
  }
}

}  // namespace warpglass::record
