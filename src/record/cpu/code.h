#pragma once

#include <memory>
#include <string>
#include <vector>

#include "record/cpu/binary.h"
#include "spool/cpu_events.h"

namespace warpglass::record {

// What a spool::CodeDefined describes.
struct Code {
  spool::CodeKind kind = spool::CodeKind::kBinary;
  std::shared_ptr<Binary> binary;  // null for native code that is in none
  std::string name;
  std::string detail;  // a Python function's file, or a module's class
  std::string line_table;
  int64_t first_line = 0;

  bool is_python() const { return kind >= spool::CodeKind::kPython38 && kind <= spool::CodeKind::kPython311; }
  Binary::Role role() const { return binary ? binary->role() : Binary::Role::kOther; }
};

struct StackFrame {
  const Code* code;
  uint64_t offset;
};

// Outermost first.
using Stack = std::vector<StackFrame>;

}  // namespace warpglass::record
