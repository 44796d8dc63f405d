#include "analysis/stats/section.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr size_t kMostKeyBytesForOne = size_t{48} << 20;

bool has_whole_graphs(const Report& report, Filter filter) {
  filter.name = {};  // the kernel that is looked for may be in one
  filter.range = {};
  return std::ranges::any_of(report.frames(GraphLaunches::kTable), [&](const FrameInfo& info) {
    const auto frame = filter.may_match(info) ? filter.read(report, info, columns({GraphLaunches::nodes})) : nullptr;
    return frame && std::ranges::count(frame->values[GraphLaunches::nodes], kNull) > 0;
  });
}

Unit unit_of(const Column& column) {
  const std::string_view name = column.name;
  if (column.type == Type::kTime) return Unit::kInstant;
  if (is_text(column.type)) return Unit::kName;
  if (name.ends_with("_ns") && !name.ends_with("unix_ns")) return Unit::kDuration;
  if (name.ends_with("bytes_per_s")) return Unit::kBytesPerSecond;
  if (name.find("bytes") != std::string_view::npos) return Unit::kBytes;
  return name.ends_with("_flops") ? Unit::kFlops : Unit::kPlain;
}

}  // namespace

StatsRun::StatsRun(const Report& source, const StatsRequest& asked, TableSink& destination, size_t report_count)
    : report(source),
      request(asked),
      sink(destination),
      time(source, asked.filter.time),
      gpu_time(source, time.wall(), RecordedTime::Side::kGpu),
      median_budget(asked.limits.median_bytes),
      key_bytes(std::min(asked.limits.key_bytes / report_count, kMostKeyBytesForOne)) {}

void StatsRun::add_caveat(std::string code, std::string message, std::vector<std::string>& notes) {
  if (std::ranges::count(caveats, message, &Warning::message) > 0) return;
  notes.push_back(message);
  caveats.push_back({std::move(code), std::move(message)});
}

void StatsRun::add_whole_graph_caveat(std::vector<std::string>& notes) {
  if (!has_whole_graphs_) has_whole_graphs_ = has_whole_graphs(report, request.filter);
  if (!*has_whole_graphs_) return;
  add_caveat("whole_graphs",
             "Graphs that were timed as a whole count as GPU busy time, but their kernels, copies and memsets are not "
             "listed. Record with --graphs nodes to see them.",
             notes);
}

void StatsRun::add_filter_caveats(const TableHead& head, const Table& table, std::vector<std::string>& notes) {
  for (const std::string_view unused : request.filter.unused_on(table)) {
    std::string message = fmt::format("--{0} does not apply to {1}, whose events have no {0}.", unused, head.name);
    if (unused == "range" && (table.id == Syncs::kTable.id || table.id == Allocations::kTable.id)) {
      message += " It does apply to api_calls, which shows the calls with which a range waits or allocates.";
    }
    add_caveat("filter_not_applied", std::move(message), notes);
  }
}

void StatsRun::count_matches(const Table& table, bool any) {
  if (request.filter.unused_on(table).empty()) matched = matched.value_or(false) || any;
}

void StatsRun::write_empty(const TableHead& head, bool recorded, std::vector<std::string> notes) {
  if (request.skip_empty) return;
  notes.insert(notes.begin(),
               recorded && !request.filter.empty() ? "None match the filters." : "The report holds none.");
  sink.begin(head);
  sink.end(notes);
}

ResultColumn result_column(const Column& column, Shown shown) {
  return {std::string(column.name), unit_of(column), "", shown};
}

}  // namespace warpglass::analysis
