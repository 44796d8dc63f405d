// Keeps the sampling signal for us, while to the program it seems to be its own.
#include "collect/cpu/shim/shim.h"

namespace warpglass::collect::cpu::shim {
namespace {

using Action = struct sigaction;
using SetMask = int(int, const sigset_t*, sigset_t*);

constinit Original<int(int, const Action*, Action*)> original_sigaction("sigaction");
constinit Original<sighandler_t(int, sighandler_t)> original_signal("signal");
constinit Original<SetMask> original_process_mask("sigprocmask");
constinit Original<SetMask> original_thread_mask("pthread_sigmask");

std::atomic<bool> installed = false;
Action programs_action;

bool has_handler(const Action& action) { return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN; }

void on_signal(int number, siginfo_t* signal, void* context) {
  if (hooks.load()->take_sample(signal, context) || !has_handler(programs_action)) return;
  if ((programs_action.sa_flags & SA_SIGINFO) != 0) return programs_action.sa_sigaction(number, signal, context);
  programs_action.sa_handler(number);
}

// No other handler may run inside ours: it might never return.
void install(int extra_flags, Action* previous) {
  Action ours{};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_RESTART | extra_flags;
  sigfillset(&ours.sa_mask);
  original_sigaction.get()(kSampleSignal, &ours, previous);
}

// Thread pools block every signal, with no thought of ours. A program that means this one gets its way.
int set_mask(Original<SetMask>& original, int how, const sigset_t* mask, sigset_t* previous) {
  if (!installed || mask == nullptr || how == SIG_UNBLOCK || has_handler(programs_action) ||
      sigismember(mask, SIGWINCH) != 1 || sigismember(mask, SIGVTALRM) != 1) {
    return original.get()(how, mask, previous);
  }
  sigset_t without_ours = *mask;
  sigdelset(&without_ours, kSampleSignal);
  return original.get()(how, &without_ours, previous);
}

}  // namespace

void install_signal_handler() {
  original_signal.get();
  original_process_mask.get();
  original_thread_mask.get();
  install(0, &programs_action);
  installed = true;
}

int set_action(int number, const Action* action, Action* previous) WARPGLASS_REPLACES(sigaction);
sighandler_t set_handler(int number, sighandler_t handler) WARPGLASS_REPLACES(signal);
int set_process_mask(int how, const sigset_t* mask, sigset_t* previous) WARPGLASS_REPLACES(sigprocmask);
int set_thread_mask(int how, const sigset_t* mask, sigset_t* previous) WARPGLASS_REPLACES(pthread_sigmask);

int set_action(int number, const Action* action, Action* previous) {
  if (number != kSampleSignal || !installed) return original_sigaction.get()(number, action, previous);
  const Action before = programs_action;
  if (action != nullptr) {
    programs_action = *action;
    install(programs_action.sa_flags & SA_ONSTACK, nullptr);
  }
  if (previous != nullptr) *previous = before;
  return 0;
}

sighandler_t set_handler(int number, sighandler_t handler) {
  if (number != kSampleSignal || !installed) return original_signal.get()(number, handler);
  Action action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  set_action(number, &action, &action);
  return action.sa_handler;
}

int set_process_mask(int how, const sigset_t* mask, sigset_t* previous) {
  return set_mask(original_process_mask, how, mask, previous);
}

int set_thread_mask(int how, const sigset_t* mask, sigset_t* previous) {
  return set_mask(original_thread_mask, how, mask, previous);
}

}  // namespace warpglass::collect::cpu::shim
