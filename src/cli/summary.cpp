#include "cli/summary.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "analysis/ranks/reports.h"
#include "analysis/stats/stats.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/render/advice_text.h"
#include "cli/render/render.h"
#include "report/job/jobs.h"

namespace warpglass::cli {
namespace {

constexpr size_t kRows = 6;
constexpr size_t kFindings = 3;
// So that advice adds a fraction of a second, however long the run.
constexpr size_t kMostEventsAdvisedOn = 1'000'000;
constexpr size_t kWidthOffATerminal = 110;

// The tables below the overview show the counts, and `stats` shows the rest.
constexpr auto kLeftOut = std::to_array<std::string_view>({"scope", "kernels", "copies", "memsets", "whole_graphs",
                                                           "api_calls", "ranges", "memset_ns", "min_ns", "stddev_ns"});

// Passes on fewer columns, and of the overview only the whole run.
class Abridged : public analysis::TableSink {
 public:
  explicit Abridged(TableSink& next) : next_(next) {}

  void begin(const analysis::TableHead& head) override {
    analysis::TableHead abridged = head;
    for (analysis::ResultColumn& column : abridged.columns) {
      if (std::ranges::count(kLeftOut, column.name) > 0) column.shown = analysis::Shown::kNever;
    }
    rows_left_ = head.name == "overview" ? 1 : head.name == "metrics" ? SIZE_MAX : kRows;
    next_.begin(abridged);
  }
  void row(std::span<const analysis::Cell> cells) override {
    if (rows_left_ == 0) return;
    --rows_left_;
    next_.row(cells);
  }
  void end(std::span<const std::string> notes) override { next_.end(notes); }

 private:
  TableSink& next_;
  size_t rows_left_ = 0;
};

}  // namespace

void print_summary(const report::Report& report) {
  Output output(STDERR_FILENO, Output::OnFailure::kIgnore);
  output.set_default_width(kWidthOffATerminal);
  output.buffer() += '\n';
  const auto writer = text_writer(output);
  Abridged sink(*writer);
  std::vector<std::string> reports = {"overview", "kernels", "graphs", "copies", "ranges", "api_calls"};
  if (analysis::has_several_ranks(report)) std::erase(reports, "ranges");  // `regions` has them by rank
  const analysis::StatsOutcome outcome =
      analysis::write_stats(report, {.reports = reports, .top = kRows, .skip_empty = true, .add_optional = true}, sink);
  output.buffer() += '\n';
  writer->finish();
  print_warnings(outcome.warnings);
}

void print_first_advice(const report::Report& report) try {
  if (report::has_several_jobs(report)) return;
  const auto advice = analysis::advise::advise(report, {.most_events = kMostEventsAdvisedOn});
  if (advice.findings.empty()) return;
  Output output(STDERR_FILENO, Output::OnFailure::kIgnore);
  output.set_default_width(kWidthOffATerminal);
  write_findings(std::span(advice.findings).first(std::min(kFindings, advice.findings.size())), 0, output);
  output.buffer() += '\n';
  output.flush();
  print_warnings(advice.warnings);
  tell(fmt::format("savings are estimates; see all advice with `warpglass advise {}`", shell_join(report.paths())));
} catch (const Error& error) {
  tell(fmt::format("there is no advice: {}", error.what()));
}

}  // namespace warpglass::cli
