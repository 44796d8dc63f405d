// For the shim too, so it needs the C library alone.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdio>

namespace warpglass::collect::mpi {

// Searches every loaded library, since Python loads MPI where RTLD_NEXT and RTLD_DEFAULT do not look.
[[gnu::visibility("hidden")]] inline void* find_loaded_symbol(const char* name, const void* other_than = nullptr) {
  struct Pick {
    size_t to_skip;
    std::array<char, PATH_MAX> path;
  };
  const auto pick = [](dl_phdr_info* module, size_t, void* state) {
    auto* wanted = static_cast<Pick*>(state);
    if (wanted->to_skip-- > 0) return 0;
    std::snprintf(wanted->path.data(), wanted->path.size(), "%s", module->dlpi_name);
    return 1;
  };
  void* found = nullptr;
  // One at a time: opening a library from inside the iteration could deadlock.
  for (size_t index = 0; found == nullptr; ++index) {
    Pick module{index, {}};
    if (dl_iterate_phdr(pick, &module) == 0) break;
    void* handle = dlopen(module.path[0] == '\0' ? nullptr : module.path.data(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    found = dlsym(handle, name);
    if (found == other_than) found = nullptr;
    dlclose(handle);
  }
  dlerror();
  return found;
}

// The collector exports a function of this name and type, which calls `initialise` and then records MPI's calls.
constexpr const char* kInitialiseSymbol = "InitializeMpi";
using Initialise = int(void* argc, void* argv, int required, int* provided);
using InitialiseRecorded = int(const char* name, Initialise* initialise, void* argc, void* argv, int required,
                               int* provided);

}  // namespace warpglass::collect::mpi
