#pragma once

#include <sched.h>

#include <algorithm>
#include <thread>

namespace warpglass {

// Those that this process may run on, which in a container or a batch job are fewer than the machine has.
inline size_t usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);  // more than the set can hold
}

}  // namespace warpglass
