#include "analysis/stats/stats.h"
#include "analysis/kernel/counter_rows.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/cpu/reports.h"
#include "analysis/ranks/reports.h"
#include "analysis/stats/check_reports.h"
#include "analysis/stats/section.h"
#include "base/error.h"
#include "base/units.h"

namespace warpglass::analysis {
namespace {

using namespace report;

struct Entry {
  std::string_view name;
  SectionMaker* make;
  bool is_default = false;
  bool (*has_data)(const Report&) = nullptr;  // for StatsRequest::add_optional
};

constexpr auto kEntries = std::to_array<Entry>({
    {"overview", overview_section, true},
    {"kernels", kernels_section, true},
    {"graphs", graphs_section, true},
    {"copies", copies_section, true},
    {"copy_sizes", copy_sizes_section},
    {"memsets", memsets_section, true},
    {"memset_sizes", memset_sizes_section},
    {"ranges", ranges_section, true},
    {"gpu_ranges", gpu_ranges_section, true},
    {"marks", marks_section},
    {"api_calls", api_calls_section, true},
    {"occupancy", occupancy_section},
    {"syncs", syncs_section},
    {"memory", memory_section},
    {"migrations", migrations_section},
    {"page_faults", page_faults_section},
    {"module_loads", module_loads_section},
    {"devices", devices_section},
    {"processes", processes_section},
    {"run", run_section},
    {"tags", tags_section},
    {"counters", counters_section, false, has_counters},
    {"metrics", metrics_section, false, has_named_metrics},
    {"gpu_metrics", gpu_metrics_section, false, has_gpu_metrics},
    {"range_gpu_metrics", range_gpu_metrics_section, false, has_gpu_metrics},
    {"gpu_lines", gpu_lines_section, false, has_launch_stacks},
    {"operators", operators_section, false, has_operators},
    {"modules", modules_section, false, has_operators},
    {"flops", flops_section, false, has_operators},
    {"cpu", cpu_section, false, has_cpu_samples},
    {"idle", idle_section, false, has_cpu_samples},
    {"check", check_section, false, has_check},
    {"check_findings", check_findings_section, false, has_check},
    {"check_kernels", check_kernels_section, false, has_check},
    {"check_notes", check_notes_section, false, has_check},
    {"gpu_stacks", gpu_stacks_section},
    {"cpu_stacks", cpu_stacks_section},
    {"wait_stacks", wait_stacks_section},
    {"efficiency", efficiency_section, false, has_parallel_regions},
    {"paradigms", paradigms_section, false, has_parallel_regions},
    {"regions", regions_section, false, has_parallel_regions},
    {"waits", waits_section, false, has_several_ranks},
    {"barriers", barriers_section, false, has_openmp},
    {"ranks", ranks_section},
    {"messages", messages_section},
    {"collectives", collectives_section},
    {"matrix", matrix_section},
    {"launches", launches_section},
});

std::string all_names() {
  std::string names;
  for (const Entry& entry : kEntries) names += fmt::format("{}, ", entry.name);
  return names + "trend, scaling or all";
}

// Says what the report does hold, for each kind of condition that was given.
Warning no_match(const Report& report, const Filter& filter) {
  std::string message = "the filters match no event in these reports, so their tables are empty";
  if (!filter.name.empty() || !filter.range.empty()) {
    message +=
        "; --name and --range are case-sensitive regular expressions, and --range tests one range's name at a time";
  }
  if (!filter.name.empty()) {
    message +=
        "; text shows kernel names shortened, but --name tests the whole name, as --format csv gives it: try "
        "one word of it";
  }
  if (filter.has_time()) {
    const Span run = RecordedTime(report, {}).wall();
    message += fmt::format("; the run lasts from {} to {}", format_duration(static_cast<double>(run.start)),
                           format_duration(static_cast<double>(run.end)));
  }
  if (!filter.devices.empty()) message += "; `--report devices` lists the devices";
  if (!filter.processes.empty()) message += "; --process takes a number from `--report processes`, not a pid";
  return {"no_match", std::move(message)};
}

}  // namespace

std::vector<ReportName> stats_reports() {
  std::vector<ReportName> names;
  for (const Entry& entry : kEntries) names.push_back({entry.name, entry.is_default});
  return names;
}

std::vector<std::string> resolve_reports(std::span<const std::string> names) {
  std::vector<std::string> resolved;
  const auto add_those = [&](auto chosen) {
    for (const Entry& entry : kEntries) {
      if (chosen(entry) && std::ranges::count(resolved, entry.name) == 0) resolved.emplace_back(entry.name);
    }
  };
  if (names.empty()) add_those([](const Entry& entry) { return entry.is_default; });
  for (const std::string& name : names) {
    if (name != "all" && std::ranges::count(kEntries, name, &Entry::name) == 0) {
      throw Error("--report: there is no report '{}'; choose from {}", name, all_names());
    }
    add_those([&](const Entry& entry) { return name == "all" || entry.name == name; });
  }
  return resolved;
}

StatsOutcome write_stats(const Report& report, const StatsRequest& request, TableSink& sink) {
  std::vector<std::string> names = resolve_reports(request.reports);
  if (request.add_optional && has_only_checks(report)) names.clear();
  for (const Entry& entry : kEntries) {
    if (request.add_optional && entry.has_data != nullptr && entry.has_data(report)) names.emplace_back(entry.name);
  }
  StatsRun run(report, request, sink, names.size());
  std::vector<std::unique_ptr<Section>> sections;
  std::vector<Accumulator*> accumulators;
  for (const std::string& name : names) {
    sections.push_back(std::ranges::find(kEntries, name, &Entry::name)->make(run));
    std::ranges::copy(sections.back()->accumulators(), std::back_inserter(accumulators));
  }
  scan(report, request.filter, accumulators, request.progress, request.limits.threads);
  for (std::unique_ptr<Section>& section : sections) std::exchange(section, nullptr)->write();

  StatsOutcome outcome{report.warnings(), std::move(run.caveats)};
  if (!request.filter.empty() && run.matched == false) outcome.warnings.push_back(no_match(report, request.filter));
  return outcome;
}

}  // namespace warpglass::analysis
