// `--job N`, which narrows a run to one of its jobs. See docs/clusters.md.
#pragma once

#include <optional>

#include "analysis/compare/profile.h"
#include "cli/commands.h"

namespace warpglass::cli {

struct JobChoice {
  std::optional<int64_t> number;

  void declare(Arguments& arguments);
  // `files` themselves if no job was chosen; else a copy of that job, which lasts until the program ends. Throws Error.
  std::vector<std::string> narrow(std::span<const std::string> files) const;
};

// Each job of a run that has several becomes a run.
std::vector<analysis::compare::Run> split_into_jobs(std::span<const analysis::compare::Run> runs);

// Labels a run that narrow() has copied with the user's own file.
void name_chosen_jobs(std::span<analysis::compare::Run> runs);

}  // namespace warpglass::cli
