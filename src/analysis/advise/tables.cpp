#include "analysis/advise/tables.h"

#include <fmt/core.h>

#include <cmath>

namespace warpglass::analysis::advise {
namespace {

// A step is worth naming if it lost this much of the steady time.
constexpr double kLeastOutlierShare = 0.005;
constexpr double kLeastPathShare = 0.001;
constexpr size_t kPathRows = 50;
// Marks the column before it as an estimate.
constexpr int64_t kEstimated = 1;

Cell whole(double ns) { return static_cast<int64_t>(std::llround(std::clamp(ns, -9e18, 9e18))); }
Cell share(double part, double all) { return all > 0 ? Cell(part / all) : Cell(); }
Cell text(std::string_view words) { return words.empty() ? Cell() : Cell(words); }

ResultTable overview_head() {
  return ResultTable({"overview",
                      "Overview",
                      {{"process", Unit::kPlain, "Process that sets the pace", Shown::kNever},
                       {"wall_ns", Unit::kDuration, "Wall time"},
                       {"steady_start_ns", Unit::kInstant, "Steady from"},
                       {"steady_ns", Unit::kDuration, "Steady time"},
                       {"retimed_ns", Unit::kDuration, "The same, re-timed"},
                       {"unprofiled_estimate_ns", Unit::kDuration, "Unprofiled, estimated"},
                       {"operations", Unit::kCount, "GPU operations", Shown::kIfRoom},
                       {"steps", Unit::kCount, "Steps", Shown::kIfRoom},
                       {"warm_up_steps", Unit::kCount, "Warm-up steps left out", Shown::kIfRoom},
                       {"step_operations", Unit::kCount, "Operations in a step", Shown::kIfRoom},
                       {"step_ns", Unit::kDuration, "Median step", Shown::kIfRoom}},
                      true});
}

void add_overview(const ProcessStudy& lead, const RecordedTime& time, ResultTable& table) {
  const Study& study = lead.study;
  std::vector<Cell> cells = {lead.process,
                             time.wall_ns(),
                             study.split.span.start,
                             study.split.span.end - study.split.span.start,
                             whole(study.retimed_ns),
                             whole(study.expected_ns),
                             study.is_host_only ? Cell() : study.operations};
  if (const auto& step = study.pattern)
    cells.insert(cells.end(), {study.steps, step->warm_up_steps, step->operations, whole(step->usual_ns)});
  cells.resize(table.head().columns.size());
  table.add_row(cells);
  if (!study.pattern && !study.is_host_only)
    table.add_note("No repeating step was found, so nothing is left out as warm-up.");
}

void add_time(const Study& study, const RecordedTime& time, ResultTable& table) {
  const TimeSplit& split = study.split;
  const auto add = [&](std::string_view part, std::string_view label, int64_t ns, bool steady) {
    if (study.is_host_only && ns == 0) return;
    const auto of = [&](int64_t all) { return share(static_cast<double>(ns), static_cast<double>(all)); };
    table.add_row({part, label, ns, of(time.wall_ns()), steady ? of(split.span.end - split.span.start) : Cell()});
  };
  add("before", "Start-up and warm-up", split.span.start - time.wall().start, false);
  add("kernels", "Kernels", split.ns[TimeSplit::kKernels], true);
  add("copies", "Exposed copies and memsets", split.ns[TimeSplit::kCopies], true);
  add("communication", "Exposed communication", split.ns[TimeSplit::kCommunication], true);
  add("launch_latency", "Launch latency", split.ns[TimeSplit::kLaunchLatency], true);
  add("host_work", study.is_host_only ? "Host work" : "Host work, GPU idle", split.ns[TimeSplit::kHostWork], true);
  add("profiler", "Profiler's delays", split.ns[TimeSplit::kProfiler], true);
  if (split.ns[TimeSplit::kUnrecorded] > 0)
    add("unrecorded", "Between windows", split.ns[TimeSplit::kUnrecorded], true);
  add("after", study.is_host_only ? "Shutting down" : "After the last GPU work", time.wall().end - split.span.end,
      false);
}

void add_outliers(const Study& study, ResultTable& table) {
  if (!study.pattern) return;
  const double usual_ns = study.pattern->usual_ns;
  for (const Step& step : study.outliers) {
    if (step.ns - usual_ns >= kLeastOutlierShare * study.expected_ns)
      table.add_row({step.number, step.start_ns, whole(step.ns), share(step.ns, usual_ns)});
  }
}

void add_critical_path(const Study& study, ResultTable& table) {
  using Entry = std::pair<std::pair<std::string_view, std::string>, PathShare>;
  std::vector<Entry> entries(study.path.begin(), study.path.end());
  std::erase_if(entries, [&](const Entry& entry) {
    return std::max(entry.second.on_path_ns, entry.second.all_ns) <= kLeastPathShare * study.alone_ns;
  });
  std::ranges::stable_sort(entries, std::greater(),
                           [](const Entry& entry) { return std::pair(entry.second.on_path_ns, entry.second.all_ns); });
  for (const auto& [key, each] : entries | std::views::take(kPathRows)) {
    table.add_row({key.first, key.second, whole(each.on_path_ns), share(each.on_path_ns, study.alone_ns),
                   each.all_ns > 0 ? whole(each.all_ns) : Cell()});
  }
}

void add_what_ifs(const RunStudy& run, const Questions& questions, ResultTable& table) {
  for (size_t question = questions.of_what_if(0); question < questions.size(); ++question) {
    const size_t index = question - questions.of_what_if(0);
    const double saved_ns = run.saved_ns(question);
    const Effect& effect = run.most_affected(question).study.effects[question];
    table.add_row(
        {index < questions.what_ifs.size() ? std::string_view(questions.what_ifs[index].text) : "all together",
         effect.count, whole(effect.ns), whole(saved_ns), kEstimated, share(saved_ns, run.expected_ns()),
         whole(run.expected_ns() - saved_ns)});
  }
}

}  // namespace

void add_tables(const RunStudy& run, const Questions& questions, const RecordedTime& time, Advice& advice) {
  advice.overview = overview_head();
  advice.time = ResultTable({"time",
                             "Wall time",
                             {{"part", Unit::kPlain, "", Shown::kNever},
                              {"label", Unit::kName, "Part"},
                              {"time_ns", Unit::kDuration, "Time"},
                              {"share", Unit::kShare, "Of all"},
                              {"steady_share", Unit::kShare, "Of steady"}}});
  advice.outliers = ResultTable({"outliers",
                                 "Outlier steps",
                                 {{"step", Unit::kPlain, "Step"},
                                  {"start_ns", Unit::kInstant, "Start"},
                                  {"duration_ns", Unit::kDuration, "Duration"},
                                  {"of_median", Unit::kShare, "Of median"}}});
  advice.critical_path = ResultTable({"critical_path",
                                      "Critical path",
                                      {{"kind", Unit::kPlain, "Kind"},
                                       {"name", Unit::kSymbol, "Name"},
                                       {"on_path_ns", Unit::kDuration, "On the path"},
                                       {"share", Unit::kShare, "Share"},
                                       {"total_ns", Unit::kDuration, "In all"}}});
  advice.what_if = ResultTable({"what_if",
                                "What if",
                                {{"question", Unit::kName, "Change"},
                                 {"events", Unit::kCount, "Events"},
                                 {"matched_ns", Unit::kDuration, "Their time"},
                                 {"saving_ns", Unit::kDuration, "Saves"},
                                 {"estimated", Unit::kApproximate},
                                 {"share", Unit::kShare, "Share"},
                                 {"steady_ns", Unit::kDuration, "Steady time then"}}});
  if (run.jobs.empty()) return;
  add_overview(run.lead(), time, advice.overview);
  if (run.jobs.size() > 1 || run.jobs.front().size() > 1)
    advice.overview.add_note(fmt::format("These tables are of process {}, which sets the pace.", run.lead().process));
  add_time(run.lead().study, time, advice.time);
  add_outliers(run.lead().study, advice.outliers);
  add_critical_path(run.lead().study, advice.critical_path);
  add_what_ifs(run, questions, advice.what_if);
}

ResultTable findings_table(std::span<const Finding> findings) {
  ResultTable table({"findings",
                     "Findings",
                     {{"rank"},
                      {"finding"},
                      {"title"},
                      {"saving_ns", Unit::kDuration},
                      {"estimated", Unit::kApproximate},
                      {"share", Unit::kShare},
                      {"evidence"},
                      {"change"},
                      {"range"},
                      {"name", Unit::kSymbol},
                      {"source"},
                      {"process"}}});
  for (const Finding& each : findings) {
    table.add_row({static_cast<int64_t>(table.size() + 1), each.id, each.title,
                   each.saving_ns ? whole(*each.saving_ns) : Cell(), kEstimated,
                   each.share ? Cell(*each.share) : Cell(), each.evidence, each.change, text(each.range),
                   text(each.name), text(each.source), stored(each.process)});
  }
  return table;
}

ResultTable gaps_table(std::span<const Gap> gaps) {
  ResultTable table({"missing", "Missing data", {{"what"}, {"command"}}});
  for (const Gap& gap : gaps) table.add_row({gap.what, text(gap.command)});
  return table;
}

}  // namespace warpglass::analysis::advise
