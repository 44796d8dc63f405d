// Keeping the collector's work invisible to the program.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <csignal>

namespace warpglass::collect {

// For as long as it lives the thread cannot be cancelled, and afterwards errno is as it was.
class Unobserved {
 public:
  Unobserved() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancel_state_ = 0;
};

// Threads started meanwhile, ours or CUPTI's, inherit the mask and so never take one of the program's signals.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// Runs work that the program called into. An exception, which can only be a failed allocation, must not reach it.
template <class Work>
void guarded(Work&& work) noexcept {
  const Unobserved unobserved;
  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

// One object that is never destroyed: the program may call us from its own exit handlers.
template <class T>
T& immortal() {
  static T* const object = new T();
  return *object;
}

}  // namespace warpglass::collect
