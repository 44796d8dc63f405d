// What must hold for any text that is given to the rewriter. The unit tests and the fuzzer share it.
#pragma once

#include <stdexcept>

#include "base/error.h"
#include "check/fatbin.h"
#include "check/ptx/rewriter.h"

namespace warpglass::check {

// Returns whether it was rewritten. Refusing with an Error is the only other way out.
inline bool rewrite_or_refuse(std::string_view text, ToolSet tools) {
  const std::optional<Code> code = code_in_fatbin(text, 90);
  if (code && code->ptx.bytes.size() > text.size()) throw std::logic_error("PTX lies outside its container");
  try {
    return !ptx::rewrite(text, tools, [](std::string_view) { return true; }).empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace warpglass::check
