// Steps that start threads and processes, handle signals, and end the program.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "steps.h"

namespace {

constexpr const char* kSelf = "/proc/self/exe";

std::vector<std::thread> threads;
volatile std::sig_atomic_t caught_signal;

std::vector<char*> command_line(const std::vector<std::string>& steps) {
  std::vector<char*> words = {program_invocation_name};
  for (const std::string& step : steps) words.push_back(const_cast<char*>(step.c_str()));
  words.push_back(nullptr);
  return words;
}

void start_thread(const std::vector<std::string>& steps) { threads.emplace_back(run_steps, steps); }

void fork_child(const std::vector<std::string>& steps) {
  if (fork() != 0) return;
  run_steps(steps);
  std::exit(0);
}

void spawn_child(const std::vector<std::string>& steps) {
  pid_t child = 0;
  if (posix_spawn(&child, kSelf, nullptr, nullptr, command_line(steps).data(), environ) != 0) std::abort();
}

void exec_self(const std::vector<std::string>& steps) {
  execv(kSelf, command_line(steps).data());
  std::abort();
}

// Waits for every thread and child, and fails if a child did.
void join() {
  for (std::thread& thread : threads) thread.join();
  threads.clear();
  for (int status = 0; wait(&status) > 0;) {
    if (status == 0) continue;
    std::fprintf(stderr, "a child ended with wait status %#x\n", status);
    std::exit(1);
  }
}

void exit_abruptly(int status) { _exit(status); }

void die_of(int signal) {
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::raise(signal);
}

void await_signal() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int number) { caught_signal = number; });
  std::puts("awaiting a signal");
  while (caught_signal == 0) usleep(1000);
  std::printf("caught=%d\n", caught_signal);
}

sigset_t only_sigusr1() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  return signals;
}

void block_sigusr1() {
  const sigset_t signals = only_sigusr1();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// The program dies in the pause if any of its threads has left the signal unblocked.
void send_and_sigwait() {
  const sigset_t signals = only_sigusr1();
  kill(getpid(), SIGUSR1);
  usleep(50'000);
  int number = 0;
  sigwait(&signals, &number);
  std::printf("caught=%d\n", number);
}

void close_descriptors() {
  for (int descriptor = 3; descriptor < 4096; ++descriptor) close(descriptor);
}

}  // namespace

Steps process_steps() {
  return {{"thread", start_thread},
          {"fork", fork_child},
          {"spawn", spawn_child},
          {"exec", exec_self},
          {"join", join},
          {"_exit", exit_abruptly},
          {"raise", die_of},
          {"await_signal", await_signal},
          {"block_sigusr1", block_sigusr1},
          {"sigwait", send_and_sigwait},
          {"close_descriptors", close_descriptors}};
}
