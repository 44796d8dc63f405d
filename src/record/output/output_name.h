#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass::record {

std::string host_name();

// What `-o` says, with %h, %p, %q{VAR} and %% filled in.
class OutputName {
 public:
  // Throws Error for a placeholder that is unknown, or whose variable is unset.
  OutputName(std::string_view pattern, int64_t pid);

  // Whether it has %i, which stands for the first number that is not taken.
  bool numbered() const;

  // Number 1 is the name itself. Without %i, later ones are NAME.2.wgr and so on.
  std::string path(int64_t number) const;

 private:
  std::string stem_;  // without ".wgr", and with NUL for %i
  bool special_file_ = false;
};

// The pattern that names just this path.
std::string as_pattern(std::string_view path);

}  // namespace warpglass::record
