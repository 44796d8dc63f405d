#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace warpglass {

// Wrong use or bad input. The message names the cause and the fix; the command line prints it and exits with 2.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

inline std::string errno_text(int code) { return std::generic_category().message(code); }

}  // namespace warpglass
