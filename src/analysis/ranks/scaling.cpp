#include <fmt/core.h>

#include <algorithm>

#include "analysis/ranks/doubts.h"
#include "analysis/ranks/efficiency.h"
#include "analysis/ranks/reports.h"
#include "analysis/ranks/study.h"

namespace warpglass::analysis {

using ranks::Efficiency;
using report::Warning;

StatsOutcome write_scaling(std::span<const LabelledRun> runs, const StatsRequest& request, TableSink& sink) {
  struct Entry {
    std::string_view label;
    Efficiency efficiency;
    Cell peak_rss;
  };
  StatsOutcome outcome;
  std::vector<Entry> entries;
  for (const LabelledRun& run : runs) {
    RankStudy study(*run.report, request);
    entries.push_back({run.label, Efficiency(study.scope, study.time()), study.peak_rss()});
    std::vector<Warning> warnings = run.report->warnings();
    if (auto doubt = ranks::doubt_on_efficiency(study.scope, study.time())) warnings.push_back(std::move(*doubt));
    for (const Warning& warning : warnings)
      outcome.warnings.push_back({warning.code, fmt::format("{}: {}", run.label, warning.message), warning.incomplete});
  }
  std::erase_if(entries, [&](const Entry& entry) {
    if (entry.efficiency.elapsed.most > 0) return false;
    outcome.warnings.push_back({"not_a_run", fmt::format("{} is left out: it has no events", entry.label)});
    return true;
  });
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.efficiency.elapsed.ranks; });

  ResultTable table({"scaling",
                     "Scaling, against the first run",
                     {{"run", Unit::kName, "Run"},
                      {"ranks", Unit::kCount, "Ranks"},
                      {"elapsed_ns", Unit::kDuration, "Elapsed"},
                      {"speedup", Unit::kNumber, "Speed-up"},
                      {"scaling_efficiency", Unit::kShare, "Strong scaling"},
                      {"load_balance", Unit::kShare, "Load balance"},
                      {"communication_efficiency", Unit::kShare, "Communication"},
                      {"parallel_efficiency", Unit::kShare, "Parallel", Shown::kIfRoom},
                      {"computation_scaling", Unit::kShare, "Computation", Shown::kIfRoom},
                      {"max_rss_bytes", Unit::kBytes, "Peak memory", Shown::kIfRoom}}});
  for (const auto& [label, own, peak] : entries) {
    if (request.top > 0 && table.size() == request.top) break;
    const Efficiency& first = entries.front().efficiency;
    table.add_row(
        {label, own.elapsed.ranks, total_cell(own.elapsed.most), ratio_cell(first.elapsed.most, own.elapsed.most),
         ratio_cell(first.elapsed.most * first.elapsed.ranks, own.elapsed.most * own.elapsed.ranks), own.load_balance(),
         own.communication(), own.parallel(), ratio_cell(first.useful.sum, own.useful.sum), peak});
  }
  table.add_note("If the problem grows with the ranks, the speed-up is the efficiency of weak scaling.");
  table.send_to(sink);
  return outcome;
}

}  // namespace warpglass::analysis
