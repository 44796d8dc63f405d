// The efficiencies of a parallel run, as the POP centre of excellence defines them.
#pragma once

#include "analysis/ranks/time_use.h"

namespace warpglass::analysis::ranks {

struct Efficiency {
  Efficiency(const Scope& scope, const TimeUse& use) {
    for (const int32_t member : scope.chosen) {
      const RankTime& rank = use.ranks[member];
      elapsed.add(rank.elapsed_ns, member);
      useful.add(rank.useful_ns(), member);
    }
  }

  Cell load_balance() const { return ratio_cell(useful.sum, useful.most * useful.ranks); }
  Cell communication() const { return ratio_cell(useful.most, elapsed.most); }
  Cell parallel() const { return ratio_cell(useful.sum, elapsed.most * useful.ranks); }

  Spread elapsed;
  Spread useful;
};

}  // namespace warpglass::analysis::ranks
