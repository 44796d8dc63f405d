#include <algorithm>

#include "analysis/source/entries.h"

namespace warpglass::analysis::source {
namespace {

// Warps count as divergent with fewer than this share of the threads that they began with.
constexpr double kDivergentBelow = 0.75;
// Nearly every kernel leaves some small step to one thread.
constexpr double kLeastDivergentShare = 0.01;
// Times the ideal number of sectors or wavefronts.
constexpr double kExcessAbove = 1.25;

using Count = int64_t report::Counts::*;

double ratio(int64_t above, int64_t below) {
  return above < 0 || below <= 0 ? 0 : static_cast<double>(above) / static_cast<double>(below);
}

std::optional<Waste> divergence(const Entry& entry) {
  const Function& function = *entry.function;
  const report::Counts& first = function.instructions.begin()->second.tally.counts;
  const report::Counts& counts = entry.tally.counts;
  const Waste waste{Waste::kDivergence, ratio(counts.threads, counts.executed), ratio(first.threads, first.executed)};
  const bool matters = ratio(counts.executed, function.tally.counts.executed) >= kLeastDivergentShare;
  return matters && waste.actual > 0 && waste.actual < kDivergentBelow * waste.ideal ? std::optional(waste)
                                                                                     : std::nullopt;
}

// Only the instructions at fault are summed, so that good accesses on the same line do not hide them.
std::optional<Waste> excess(const Entry& entry, Waste::Kind kind, Count actual, Count ideal) {
  Waste waste{kind, 0, 0};
  for (const Instruction* instruction : entry.instructions) {
    const report::Counts& counts = instruction->tally.counts;
    if (ratio(counts.*actual, counts.*ideal) <= kExcessAbove) continue;
    waste.actual += static_cast<double>(counts.*actual);
    waste.ideal += static_cast<double>(counts.*ideal);
  }
  return waste.actual > 0 ? std::optional(waste) : std::nullopt;
}

std::optional<Waste> local_memory(const Entry& entry) {
  if (entry.tally.counts.local_sectors <= 0) return std::nullopt;
  const bool spills = std::ranges::any_of(entry.instructions, &Instruction::spill);
  return Waste{spills ? Waste::kSpills : Waste::kLocalMemory, static_cast<double>(entry.tally.counts.local_sectors), 0};
}

}  // namespace

Entries find_waste(const Function& function) {
  using report::Counts;
  Entries found;
  for (const Entry& entry : function.has_lines() ? by_line(function) : by_instruction(function)) {
    for (const std::optional<Waste>& waste :
         {divergence(entry), excess(entry, Waste::kUncoalesced, &Counts::global_sectors, &Counts::global_sectors_ideal),
          excess(entry, Waste::kBankConflicts, &Counts::shared_wavefronts, &Counts::shared_wavefronts_ideal),
          local_memory(entry)}) {
      if (waste) found.emplace_back(entry).waste = waste;
    }
  }
  return found;
}

}  // namespace warpglass::analysis::source
