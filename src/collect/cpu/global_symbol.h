#pragma once

#include <dlfcn.h>

namespace warpglass::collect::cpu {

// The address of something that the program or its libraries export, or null.
template <class T>
T global_symbol(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  if (address == nullptr) dlerror();  // or the program would find our error there
  return reinterpret_cast<T>(address);
}

}  // namespace warpglass::collect::cpu
