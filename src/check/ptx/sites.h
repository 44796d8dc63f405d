// The table of the places that checks report, which goes into the module.
#pragma once

#include <array>

#include "check/ptx/module.h"

namespace warpglass::check::ptx {

class Sites {
 public:
  static constexpr std::string_view kSymbol = "warpglass_sites";

  explicit Sites(const Module& module) : module_(module) {}

  struct Line {
    std::string_view file;  // empty without line information
    int64_t line = 0;
  };
  // For inlined code, the innermost line that is the user's.
  Line line_of(const Statement& statement) const;

  // The site's offset in the table. Those that say the same are one, unless they are to be told `apart`.
  size_t add(const Function& function, const Statement& statement, const std::string& what, bool apart = false);

  std::string declaration() const;

 private:
  using Row = std::array<uint32_t, 4>;  // as Site, with offsets in `texts_`

  uint32_t text(std::string_view value);

  const Module& module_;
  std::vector<Row> rows_;
  std::map<Row, size_t> numbers_;
  std::string texts_;
  std::map<std::string, uint32_t, std::less<>> text_offsets_;
};

// A global array that holds `bytes` and a NUL.
std::string array_of(std::string_view linkage, std::string_view name, std::string_view bytes);

}  // namespace warpglass::check::ptx
