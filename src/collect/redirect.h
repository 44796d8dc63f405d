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

}  // namespace warpglass::collect
