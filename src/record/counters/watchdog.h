#pragma once

#include "record/window_keeper.h"

namespace warpglass::record {

// A kernel that waits for later work never ends while it is measured, and its launch cannot be let go. This names it
// and saves the report; and in the end, ends the process.
class Watchdog {
 public:
  Watchdog(int64_t limit_ns, Router& router, ProcessSet& processes, WindowKeeper& windows)
      : limit_ns_(limit_ns), router_(router), processes_(processes), windows_(windows) {}

  void check();

 private:
  void raise_alarm(const WatchedProcess& process, const std::string& symbol);

  const int64_t limit_ns_;
  Router& router_;
  ProcessSet& processes_;
  WindowKeeper& windows_;
  bool alarmed_ = false;
  bool terminated_ = false;
};

}  // namespace warpglass::record
