#include "analysis/compare/trend.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/units.h"
#include "base/words.h"

namespace warpglass::analysis::compare {
namespace {

using namespace report;

std::string date_of(int64_t unix_ns) {
  const time_t seconds = unix_ns / kSecond;
  tm parts{};
  std::array<char, 32> text{};
  if (unix_ns == kNull || gmtime_r(&seconds, &parts) == nullptr) return "";
  return {text.data(), strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

std::string tags_of(const Report& report) {
  std::string text;
  for (const Tags::Row& tag : report.rows<Tags>())
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", tag.key, tag.value);
  return text;
}

std::string gpus_of(const Report& report) {
  std::set<std::string> models;
  for (const Devices::Row& device : report.rows<Devices>()) {
    if (!device.name.empty()) models.emplace(device.name);
  }
  return listed(std::vector(models.begin(), models.end()), "and");
}

constexpr size_t kScopeColumns = 2;  // the first of the overview, which tell its rows apart

TableHead trend_head(const TableHead& overview) {
  static const std::map<std::string_view, std::pair<std::string_view, Shown>> kForPeople = {
      {"wall_ns", {"Wall", Shown::kAlways}},         {"gpu_busy_ns", {"GPU busy", Shown::kAlways}},
      {"gpu_span_ns", {"GPU span", Shown::kIfRoom}}, {"kernel_ns", {"Kernel time", Shown::kAlways}},
      {"copy_ns", {"Copy time", Shown::kIfRoom}},    {"peak_memory_bytes", {"Peak memory", Shown::kIfRoom}},
      {"kernels", {"Kernels", Shown::kIfRoom}},      {"incomplete", {"Data missing", Shown::kIfRoom}}};
  TableHead head{"trend",
                 "Runs, oldest first",
                 {{"run", Unit::kName, "Run"},
                  {"started", Unit::kPlain, "Started", Shown::kIfRoom},
                  {"tags", Unit::kName, "Tags", Shown::kIfRoom},
                  {"gpu", Unit::kName, "GPU", Shown::kNever}}};
  for (ResultColumn column : std::span(overview.columns).subspan(kScopeColumns)) {
    const auto found = kForPeople.find(column.name);
    column.shown = Shown::kNever;
    if (found != kForPeople.end()) std::tie(column.heading, column.shown) = found->second;
    head.columns.push_back(std::move(column));
  }
  return head;
}

}  // namespace

StatsOutcome write_trend(std::span<const Run> runs, StatsRequest request, TableSink& sink) {
  if (const size_t top = std::exchange(request.top, 0); top > 0) runs = runs.last(std::min(top, runs.size()));
  request.reports = {"overview"};
  StatsOutcome outcome;
  std::optional<ResultTable> trend;
  std::set<std::string> models;
  for (const Run& run : runs) {
    TableCollector collector;
    const StatsOutcome own = write_stats(*run.report, request, collector);
    for (const Warning& warning : own.warnings)
      outcome.warnings.push_back({warning.code, run.label + ": " + warning.message, warning.incomplete});
    const ResultTable& overview = collector.tables().front();
    if (!trend) trend.emplace(trend_head(overview.head()));

    const auto files = run.report->files();
    const std::array<std::string, 4> texts = {run.label, date_of(files.empty() ? kNull : files[0].origin_unix_ns),
                                              tags_of(*run.report), gpus_of(*run.report)};
    std::vector<Cell> cells;
    for (const std::string& text : texts) cells.push_back(text.empty() ? Cell() : Cell(text));
    const std::vector<Cell> figures = overview.row(0);
    cells.insert(cells.end(), figures.begin() + kScopeColumns, figures.end());
    trend->add_row(cells);
    if (!texts.back().empty()) models.insert(texts.back());
  }
  if (models.size() > 1) {
    outcome.warnings.push_back({"gpu_differs", "the runs are from different GPUs: " +
                                                   listed(std::vector(models.begin(), models.end()), "and")});
  }
  if (trend) trend->send_to(sink);
  return outcome;
}

}  // namespace warpglass::analysis::compare
