#pragma once

#include <cstdint>
#include <string>

#include "spool/handshake.h"
#include "spool/measuring.h"

namespace warpglass::collect {

// What `record` asked for, read from the environment once.
struct Settings {
  Settings();
  bool has(spool::Flag flag) const { return (flags & flag) != 0; }

  std::string socket;
  std::string capture_range;
  spool::Measuring measuring;
  uint32_t flags;
  int64_t cpu_period_ns;
  int64_t wait_threshold_ns;
};

const Settings& settings();

}  // namespace warpglass::collect
