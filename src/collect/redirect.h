#pragma once

#include <span>
#include <string_view>

namespace warpglass::collect {

struct Redirection {
  std::string_view symbol;
  void* replacement;
};

// Points the loaded modules' imports of these functions at our replacements. Unlike LD_PRELOAD this touches only
// processes that need it; modules loaded later keep the originals, and so does the collector itself.
void redirect_imports(std::span<const Redirection> redirections);

// Makes every later lookup of a library's exported function, by the loader or by dlsym, find `replacement`.
void redirect_export(void* function, void* replacement);

template <class Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace warpglass::collect
