// Faults in how the host drives the GPU. docs/advise.md gives the rules.
#pragma once

#include <span>

#include "analysis/advise/change.h"

namespace warpglass::analysis::advise {

struct RunRule {
  std::string_view id;
  std::string_view title;
  void (*try_fix)(Change& change);
  std::string (*evidence)(const Effect& effect);
  std::string_view advice;
  // An earlier rule that explains some of the same time better. This one gets only what is left after that fix.
  std::string_view after;
  double least_share = 0;         // of the time, if it needs more than other findings do
  bool speeds_host_only = false;  // so it is not tried where the GPU never waits for the host
};

std::span<const RunRule> run_rules();

}  // namespace warpglass::analysis::advise
