#pragma once

#include <span>
#include <string_view>

namespace warpglass::collect {

struct Redirection {
  template <class Function, class Replacement>
  Redirection(std::string_view name, Function* from, Replacement* to)
      : symbol(name), original(reinterpret_cast<void*>(from)), replacement(reinterpret_cast<void*>(to)) {}

  std::string_view symbol;
  void* original;  // null if there is no such function
  void* replacement;
};

// Makes the program call our replacements: loaded modules through their imports, and later ones and dlsym through the
// defining library's export. Unlike LD_PRELOAD this touches only the processes that need it. The collector is bound
// when it loads, and so keeps the originals.
void redirect(std::span<const Redirection> redirections);
// Only the calls of the loaded modules whose paths contain `name`.
void redirect_imports_of(std::string_view name, const Redirection& redirection);

}  // namespace warpglass::collect
