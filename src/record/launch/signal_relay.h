#pragma once

#include <csignal>
#include <cstdint>

#include "base/file.h"

namespace warpglass::record {

sigset_t caught_signals();

// So that whoever started us sees what they would have seen of the program. Returns an exit status if it survives.
int die_of(int number);

// Keeps signals from ending `record`, and sees that the program gets each exactly once.
//
// A terminal's Ctrl-C, or a batch system's SIGTERM, goes to the whole process group and must not be passed on as well:
// many programs take a second one as "quit without saving". One sent to `record` alone must be. Nothing in a signal
// says which it was, so an idle witness process in the same group is asked whether it got it too.
class SignalRelay {
 public:
  // Create it before any thread, so that all inherit the blocked signals. Behind a front (job/front.h) we leave
  // the program's group, heed only what the front passes on, and keep the signals blocked afterwards. With 0 for
  // the program, signals are only dropped.
  explicit SignalRelay(int32_t program, int32_t front = 0);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // Readable when a signal has come, the program's end included.
  int descriptor() const { return signals_.get(); }
  void relay();

 private:
  bool witnessed(int number) const;

  int32_t program_;
  int32_t front_;
  int32_t group_;
  sigset_t before_{};
  Descriptor signals_;
  Descriptor witness_link_;
  int32_t witness_ = -1;
};

}  // namespace warpglass::record
