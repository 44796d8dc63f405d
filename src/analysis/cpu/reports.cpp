#include "analysis/cpu/reports.h"

#include <fmt/core.h>

#include "analysis/cpu/stack_totals.h"
#include "base/units.h"
#include "report/cpu_tables.h"

namespace warpglass::analysis {

using report::Report;

bool has_launch_stacks(const Report& report) { return StackTotals::recorded(report, StackTotals::Of::kGpuWork); }
bool has_cpu_samples(const Report& report) { return !report.frames(report::CpuSamples::kTable).empty(); }
bool has_operators(const Report& report) { return !report.frames(report::GpuOperators::kTable).empty(); }

void write_ranked(StatsRun& run, const ResultTable& rows, bool recorded, std::string_view flag, std::string_view hint) {
  if (!recorded)
    return run.write_empty(rows.head(), false, {fmt::format("It needs `warpglass record {}`.{}", flag, hint)});
  if (rows.size() == 0) return run.write_empty(rows.head(), true);
  const size_t shown = run.request.top == 0 ? rows.size() : std::min(rows.size(), run.request.top);
  run.sink.begin(rows.head());
  for (size_t index = 0; index < shown; ++index) run.sink.row(rows.row(index));
  std::vector<std::string> notes = rows.notes();
  if (shown < rows.size())
    notes.insert(notes.begin(),
                 fmt::format("... and {} more", format_count(static_cast<int64_t>(rows.size() - shown))));
  run.sink.end(notes);
}

}  // namespace warpglass::analysis
