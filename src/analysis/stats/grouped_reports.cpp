// The reports that need no more than a key and a measure.
#include "analysis/stats/grouped_section.h"
#include "base/units.h"

namespace warpglass::analysis {
namespace {

using namespace report;

ResultColumn word(std::string name, std::string heading, Shown shown = Shown::kAlways) {
  return {std::move(name), Unit::kPlain, std::move(heading), shown};
}

std::vector<ResultColumn> annotation_keys(std::string heading) {
  return {{"name", Unit::kName, std::move(heading)}, {"domain", Unit::kName, "Domain", Shown::kIfRoom}};
}

void append_first_sum(const Grouping::Row& row, std::vector<Cell>& cells) { cells.push_back(total_cell(row.sums[0])); }

GroupedReport with_throughput(GroupedReport described, size_t bytes) {
  described.by.sums = {bytes};
  described.extra_columns = {{"bytes", Unit::kBytes, "Bytes"},
                             {"bytes_per_s", Unit::kBytesPerSecond, "Throughput", Shown::kIfRoom}};
  described.extra_cells = [](const Grouping::Row& row, std::vector<Cell>& cells) {
    // Work of no bytes never reaches a GPU, so a sum of 0 is of sizes that are not known.
    const bool known = row.sums[0] > 0;
    cells.push_back(known ? total_cell(row.sums[0]) : Cell());
    cells.push_back(known ? ratio_cell(row.sums[0], row.moments.total, kSecond) : Cell());
  };
  return described;
}

GroupedReport by_size(GroupedReport described, size_t bytes) {
  described.by.measure = bytes;
  return described;
}

GroupedReport copies(std::string name, std::string title) {
  return {
      .name = std::move(name),
      .title = std::move(title),
      .by = {&Copies::kTable, {Copies::direction, Copies::source_memory, Copies::destination_memory}},
      .key_columns = {word("direction", "Direction"), word("source_memory", "From"), word("destination_memory", "To")}};
}

GroupedReport memsets(std::string name, std::string title) {
  return {.name = std::move(name),
          .title = std::move(title),
          .by = {&Memsets::kTable, {Memsets::memory}},
          .key_columns = {word("memory", "Memory")}};
}

}  // namespace

std::unique_ptr<Section> kernels_section(StatsRun& run) {
  return grouped_section(run, {.name = "kernels",
                               .title = "Kernels",
                               .by = {&Kernels::kTable, {Kernels::name}},
                               .key_columns = {{"name", Unit::kSymbol, "Kernel"}},
                               .omits_whole_graphs = true});
}

std::unique_ptr<Section> copies_section(StatsRun& run) {
  return grouped_section(run, with_throughput(copies("copies", "Copies"), Copies::bytes));
}

std::unique_ptr<Section> copy_sizes_section(StatsRun& run) {
  return grouped_section(run, by_size(copies("copy_sizes", "Copies by size"), Copies::bytes));
}

std::unique_ptr<Section> memsets_section(StatsRun& run) {
  return grouped_section(run, with_throughput(memsets("memsets", "Memsets"), Memsets::bytes));
}

std::unique_ptr<Section> memset_sizes_section(StatsRun& run) {
  return grouped_section(run, by_size(memsets("memset_sizes", "Memsets by size"), Memsets::bytes));
}

std::unique_ptr<Section> graphs_section(StatsRun& run) {
  return grouped_section(
      run, {.name = "graphs",
            .title = "Graph launches",
            .by = {&GraphLaunches::kTable, {GraphLaunches::process, GraphLaunches::graph, GraphLaunches::nodes}},
            .key_columns = {word("process", "Process"), word("graph", "Graph"), {"nodes", Unit::kCount, "Nodes"}},
            .omits_whole_graphs = true,
            .spans_launches = true});
}

std::unique_ptr<Section> api_calls_section(StatsRun& run) {
  return grouped_section(
      run,
      {.name = "api_calls",
       .title = "CUDA calls",
       .by = {.table = &ApiCalls::kTable, .keys = {ApiCalls::name, ApiCalls::nested}, .inner_flag = ApiCalls::nested},
       .key_columns = {{"name", Unit::kName, "Call"}, {"nested", Unit::kFlag, "Nested", Shown::kIfRoom}}});
}

std::unique_ptr<Section> ranges_section(StatsRun& run) {
  return grouped_section(run, {.name = "ranges",
                               .title = "Ranges on the CPU (share of the recorded time)",
                               .by = {.table = &Ranges::kTable,
                                      .keys = {Ranges::name, Ranges::domain},
                                      .sums = {Ranges::unfinished},
                                      .recorded_time = &run.time},
                               .key_columns = annotation_keys("Range"),
                               .extra_columns = {{"unfinished", Unit::kCount, "Unfinished", Shown::kIfRoom}},
                               .extra_cells = append_first_sum});
}

std::unique_ptr<Section> gpu_ranges_section(StatsRun& run) {
  const auto append_sums = [](const Grouping::Row& row, std::vector<Cell>& cells) {
    for (const Total sum : row.sums) cells.push_back(total_cell(sum));
  };
  return grouped_section(run, {.name = "gpu_ranges",
                               .title = "Ranges on the GPU (share of the recorded time)",
                               .by = {.table = &GpuRanges::kTable,
                                      .keys = {GpuRanges::name, GpuRanges::domain},
                                      .sums = {GpuRanges::busy_ns, GpuRanges::operations},
                                      .recorded_time = &run.gpu_time},
                               .key_columns = annotation_keys("Range"),
                               .extra_columns = {{"busy_ns", Unit::kDuration, "GPU work"},
                                                 {"operations", Unit::kCount, "Operations", Shown::kIfRoom}},
                               .extra_cells = append_sums,
                               .spans_launches = true});
}

std::unique_ptr<Section> marks_section(StatsRun& run) {
  return grouped_section(run, {.name = "marks",
                               .title = "Marks",
                               .by = {&Marks::kTable, {Marks::name, Marks::domain}},
                               .key_columns = annotation_keys("Mark")});
}

std::unique_ptr<Section> syncs_section(StatsRun& run) {
  return grouped_section(run, {.name = "syncs",
                               .title = "Synchronisation",
                               .by = {&Syncs::kTable, {Syncs::kind}},
                               .key_columns = {word("kind", "Kind")}});
}

std::unique_ptr<Section> memory_section(StatsRun& run) {
  return grouped_section(
      run, {.name = "memory",
            .title = "Allocations (share within an operation)",
            .by = {&Allocations::kTable,
                   {Allocations::device, Allocations::memory, Allocations::operation},
                   Allocations::bytes},
            .key_columns = {word("device", "Device"), word("memory", "Memory"), word("operation", "Operation")},
            .share_within = 2});
}

std::unique_ptr<Section> migrations_section(StatsRun& run) {
  return grouped_section(run, with_throughput({.name = "migrations",
                                               .title = "Unified-memory migrations",
                                               .by = {&Migrations::kTable, {Migrations::direction, Migrations::cause}},
                                               .key_columns = {word("direction", "Direction"), word("cause", "Cause")}},
                                              Migrations::bytes));
}

std::unique_ptr<Section> page_faults_section(StatsRun& run) {
  return grouped_section(run, {.name = "page_faults",
                               .title = "Unified-memory page faults",
                               .by = {.table = &PageFaults::kTable,
                                      .keys = {PageFaults::side, PageFaults::access},
                                      .sums = {PageFaults::faults}},
                               .key_columns = {word("side", "Side"), word("access", "Access")},
                               .extra_columns = {{"faults", Unit::kCount, "Faults"}},
                               .extra_cells = append_first_sum});
}

std::unique_ptr<Section> module_loads_section(StatsRun& run) {
  return grouped_section(run, {.name = "module_loads",
                               .title = "Compiling and loading GPU code",
                               .by = {&ModuleLoads::kTable, {ModuleLoads::cause}},
                               .key_columns = {word("cause", "Cause")}});
}

}  // namespace warpglass::analysis
