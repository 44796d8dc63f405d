// The reports of `stats` that --cpu, --stacks and --trace torch make possible.
#pragma once

#include <algorithm>

#include "analysis/stats/section.h"

namespace warpglass::analysis {

SectionMaker gpu_lines_section, cpu_section, idle_section;
SectionMaker gpu_stacks_section, cpu_stacks_section, wait_stacks_section;
SectionMaker operators_section, modules_section, flops_section;

bool has_launch_stacks(const report::Report& report);
bool has_cpu_samples(const report::Report& report);
bool has_operators(const report::Report& report);

// Writes the first of `rows` that `--top` allows, or says which flag of `record` an empty table needs.
void write_ranked(StatsRun& run, const ResultTable& rows, bool recorded, std::string_view flag,
                  std::string_view hint = {});
// A hint for the reports that are made of CPU samples.
constexpr std::string_view kFewSamplesHint = " A run that used little CPU time needs a higher --cpu-rate too.";

// The entries of a map, by falling `weight` of their values.
template <class Map, class Weight>
auto heaviest_first(const Map& map, Weight weight) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::stable_sort(entries, std::greater(), [&](const auto* entry) { return weight(*entry); });
  return entries;
}

}  // namespace warpglass::analysis
