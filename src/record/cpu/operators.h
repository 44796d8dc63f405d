#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "report/schema.h"

namespace warpglass::record {

// An operator with arguments of certain shapes.
struct Operator {
  // From the text of a spool::OperatorBegin.
  explicit Operator(std::string_view text);

  std::string name;
  std::string shapes;            // as in "bf16[8,512], bf16[512,64]"
  int64_t flop = report::kNull;  // if it is a matrix product or attention
  std::string_view precision;    // of those
};

// Libraries may multiply float32 matrices on tensor cores, and only the kernel's name says so.
bool names_tf32_kernel(std::string_view kernel);

}  // namespace warpglass::record
