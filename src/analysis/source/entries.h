// A profile's instructions, grouped in the ways that its tables show them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/source/profile.h"
#include "analysis/source/source_texts.h"

namespace warpglass::analysis::source {

struct Waste {
  enum Kind : uint8_t { kDivergence, kUncoalesced, kBankConflicts, kSpills, kLocalMemory };
  Kind kind;
  double actual;  // threads in a warp; sectors; wavefronts; sectors
  double ideal;
};

// One row of a table: some instructions of a function.
struct Entry {
  const Function* function;
  Place place;
  int64_t ptx_line = kNull;
  std::vector<const Instruction*> instructions;
  report::CodeTally tally;
  int64_t inlined_samples = 0;  // in the code that was inlined at this line
  std::string_view stall;       // the one reason that this row is about
  std::optional<Waste> waste;

  void add(const Instruction& instruction);
  // Null if it has none.
  const Instruction* hottest() const;
};

using Entries = std::vector<Entry>;

Entry whole_function(const Function& function);
Entries by_stall(const Function& function);
// In the order of the source, and of the code.
Entries by_line(const Function& function);
Entries by_instruction(const Function& function);
Entries by_ptx_line(const Function& function);

// The lines that have code or an inlined call, and those near them. The files with the kernel's own lines come first.
Entries annotated_source(const Function& function, SourceTexts& texts);

// The lines, or without lines the instructions, that use warps or memory badly.
Entries find_waste(const Function& function);

}  // namespace warpglass::analysis::source
