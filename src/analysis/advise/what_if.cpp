#include "analysis/advise/what_if.h"

#include <charconv>

#include "base/error.h"

namespace warpglass::analysis::advise {

WhatIf::WhatIf(const std::string& question) : text(question) {
  const size_t equals = question.rfind('=');
  if (equals == 0 || equals == std::string::npos)
    throw Error("--what-if: write '{}' as PATTERN=SPEEDUP, such as 'gemm=2x'", question);
  const std::string_view number = std::string_view(question).substr(equals + 1);
  const auto [end, error] = std::from_chars(number.begin(), number.end(), speedup);
  if (error != std::errc() || std::string_view(end, number.end()) != "x" || !(speedup >= 1e-3 && speedup <= 1e6)) {
    throw Error(
        "--what-if: '{}' is not a speed-up from 0.001x to 1000000x; write 2x for twice as fast, or 0.5x for half",
        number);
  }
  pattern = Pattern(question.substr(0, equals), "--what-if");
}

}  // namespace warpglass::analysis::advise
