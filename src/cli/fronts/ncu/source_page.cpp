// ncu's source page, from the tables of `warpglass source`.
#include <algorithm>

#include "analysis/source/source.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/fronts/events.h"
#include "cli/fronts/ncu/ncu.h"
#include "cli/render/render.h"

namespace warpglass::fronts::ncu {
namespace {

using analysis::Cell;

struct Column {
  std::string_view heading;
  std::string_view ours;
};

std::vector<Column> columns_for(const std::string& source) {
  std::vector<Column> columns = {{"Address", "pc"}, {"Source", "sass"}};
  if (source == "cuda") columns = {{"File", "file"}, {"Line No", "line"}, {"Source", "source"}};
  if (source == "cuda,sass")
    columns.insert(columns.begin(), {{"File", "file"}, {"Line No", "line"}, {"Source", "source"}});
  if (source == "ptx")
    return {{"Line No", "ptx_line"}, {"Source", "ptx"}, {"Warp Stall Sampling (All Samples)", "samples"}};
  columns.insert(columns.end(), {{"Warp Stall Sampling (All Samples)", "samples"},
                                 {"# Samples", "samples"},
                                 {"Instructions Executed", "executed"},
                                 {"Avg. Threads Executed", "threads_per_warp"},
                                 {"Avg. Predicated-On Threads Executed", "threads_predicated_on_per_warp"},
                                 {"L1 Wavefronts Shared", "shared_wavefronts"},
                                 {"L1 Wavefronts Shared Ideal", "shared_wavefronts_ideal"},
                                 {"L2 Theoretical Sectors Global", "global_sectors"},
                                 {"L2 Theoretical Sectors Global Ideal", "global_sectors_ideal"},
                                 {"Top Stall", "top_stall"}});
  return columns;
}

std::string text_of(const Cell& cell, std::string_view column = {}) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) return std::string(*text);
  if (const auto* integer = std::get_if<int64_t>(&cell))
    return column == "pc" ? fmt::format("{:#06x}", *integer) : std::to_string(*integer);
  return number_in(cell) ? fmt::format("{:.2f}", *number_in(cell)) : "";
}

}  // namespace

void print_source_page(Log& log, const report::Report& report, const Words& kernels, const View& view) {
  const std::string ours = view.source == "cuda" ? "source" : view.source == "ptx" ? "ptx" : "sass";
  const analysis::source::Result result = analysis::source::analyse(report, {.views = {ours}});
  if (!result.has_samples)
    throw Error("there are no source results: record with --section SourceCounters, and kernels of some microseconds");
  const analysis::ResultTable& table = result.tables.front();
  const std::vector<Column> columns = columns_for(view.source);
  Words headings;
  std::string sides;
  for (const Column& column : columns) {
    headings.emplace_back(column.heading);
    sides += column.heading == "Source" || column.heading == "File" ? 'l' : 'r';
  }

  for (size_t first = 0, end = 0; first < table.size(); first = end) {
    std::vector<Words> rows = {headings};
    for (; end < table.size() && table.at(end, "function") == table.at(first, "function"); ++end) {
      Words& row = rows.emplace_back();
      for (const Column& column : columns) row.push_back(text_of(table.at(end, column.ours), column.ours));
    }
    const std::string name = text_of(table.at(first, "name"));
    if (!kernels.empty() && std::ranges::count(kernels, name) == 0) continue;
    log.line("{}", view.csv ? fmt::format("\"Kernel Name\",{},", log.field(name)) : "  " + printable(name));
    print_listing(log, rows, sides, view.csv, "    ");
  }
  constexpr std::string_view kNote =
      "Samples are statistics, and counts are of the launches that were counted; `warpglass source` says how many";
  view.csv ? tell(kNote) : log.line("{}", kNote);
  cli::print_warnings(result.warnings);
}

}  // namespace warpglass::fronts::ncu
