// How a preloaded shim reaches the collector. It needs the C library alone.
#pragma once

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

#include "spool/cpu_events.h"

namespace warpglass::collect {

// Loads the collector from the calling shim's folder, and returns one of its functions or null.
[[gnu::visibility("hidden")]] inline void* collector_function(const char* name) {
  static const char kInThisShim = 0;
  Dl_info self{};
  std::array<char, PATH_MAX> path{};
  const char* slash = dladdr(&kInThisShim, &self) == 0 ? nullptr : std::strrchr(self.dli_fname, '/');
  if (slash == nullptr) return nullptr;
  std::snprintf(path.data(), path.size(), "%.*s/%s", static_cast<int>(slash - self.dli_fname), self.dli_fname,
                spool::kCollectorFile);
  void* collector = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
  void* function = collector == nullptr ? nullptr : dlsym(collector, name);
  if (function == nullptr) dlerror();  // or the program would find our error there
  return function;
}

}  // namespace warpglass::collect
