// What limits a kernel. docs/kernel.md gives the rules.
#pragma once

#include <string>

#include "analysis/kernel/readings.h"

namespace warpglass::analysis {

struct Verdict {
  // "memory-bound", "compute-bound", "small grid", "latency-bound" or "undetermined"; empty with nothing to go by.
  std::string word;
  std::string busiest;  // the unit that is nearest to its peak
  Reading busiest_share;
  // The busiest of the computing units, and of the memory units, that were measured.
  Reading compute;
  Reading memory;
  std::string explanation;

  bool is_bound_by_busiest() const { return word == "memory-bound" || word == "compute-bound"; }
};

Verdict judge(const Readings& readings);

}  // namespace warpglass::analysis
