#include "analysis/stats/stats.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "analysis/compare/trend.h"
#include "analysis/ranks/reports.h"
#include "base/error.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/commands.h"
#include "cli/job_choice.h"
#include "cli/open_report.h"
#include "cli/open_runs.h"
#include "cli/render/progress.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

constexpr size_t kDefaultRowsForPeople = 20;

struct Options {
  std::vector<std::string> files;
  std::vector<std::string> reports;
  std::vector<std::string> devices;
  std::vector<std::string> processes;
  std::string format;
  std::string name;
  std::string range;
  std::string from;
  std::string to;
  std::optional<int64_t> top;
  JobChoice job;
};

std::set<int64_t> parse_numbers(const std::vector<std::string>& lists, std::string_view option) {
  std::set<int64_t> numbers;
  for (const std::string_view item : split_lists(lists)) {
    int64_t number = -1;
    if (std::from_chars(item.begin(), item.end(), number).ptr != item.end() || number < 0) {
      throw Error("{}: '{}' is not a number; write one, or several as in 0,2", option, item);
    }
    numbers.insert(number);
  }
  return numbers;
}

analysis::Filter parse_filter(const Options& options) {
  analysis::Filter filter{.name = {options.name, "--name"},
                          .range = {options.range, "--range"},
                          .devices = parse_numbers(options.devices, "--device"),
                          .processes = parse_numbers(options.processes, "--process")};
  if (!options.from.empty()) filter.time.start = parse_duration(options.from, "--from");
  if (!options.to.empty()) filter.time.end = parse_duration(options.to, "--to");
  if (filter.time.start >= filter.time.end)
    throw Error("--to must be later than --from; both count from the run's start");
  return filter;
}

// These are no reports of one run, so each has the files to itself.
bool compares_runs(const Options& options) {
  const std::vector<std::string> names = split_lists(options.reports);
  const auto found =
      std::ranges::find_if(names, [](const std::string& name) { return name == "trend" || name == "scaling"; });
  if (found != names.end() && names.size() > 1)
    throw Error("--report: {} reads the files as separate runs; ask for it alone", *found);
  return found != names.end();
}

analysis::StatsOutcome write_runs(std::span<const analysis::compare::Run> runs, const analysis::StatsRequest& request,
                                  analysis::TableSink& sink) {
  if (request.reports.front() == "trend") return analysis::compare::write_trend(runs, request, sink);
  const std::vector<analysis::compare::Run> jobs = split_into_jobs(runs);
  std::vector<analysis::LabelledRun> labelled;
  for (const analysis::compare::Run& each : jobs) labelled.push_back({each.label, each.report.get()});
  return analysis::write_scaling(labelled, request, sink);
}

analysis::StatsRequest parse_request(const Options& options, Format format) {
  if (options.top.value_or(0) < 0) throw Error("--top: {} is not a number of rows; 0 gives them all", *options.top);
  const bool at_a_glance = format == Format::kText && options.reports.empty();
  return {.reports = compares_runs(options) ? split_lists(options.reports)
                                            : analysis::resolve_reports(split_lists(options.reports)),
          .filter = parse_filter(options),
          .top = static_cast<size_t>(options.top.value_or(at_a_glance ? kDefaultRowsForPeople : 0)),
          .skip_empty = at_a_glance,
          .add_optional = options.reports.empty()};
}

void check_foldable(std::span<const std::string> reports) {
  if (reports.size() != 1 || !reports.front().ends_with("_stacks"))
    throw Error("--format folded takes one report: add --report gpu_stacks, cpu_stacks or wait_stacks");
}

bool needs_only_gpu_work(const analysis::StatsRequest& request) {
  const auto is_of_gpu_work = [](std::string_view name) {
    return name == "kernels" || name == "copies" || name == "copy_sizes" || name == "memsets" || name == "memset_sizes";
  };
  return std::ranges::all_of(request.reports, is_of_gpu_work) && request.filter.range.empty() &&
         request.filter.processes.empty();
}

int run(const Options& options) {
  keep_freed_memory(4 << 20, 32 << 20);
  const bool folded = options.format == "folded";
  const Format format = folded ? Format::kCsv : parse_format(options.format);  // either is one bare table
  analysis::StatsRequest request = parse_request(options, format);
  if (folded) check_foldable(request.reports);
  if (options.files.empty()) throw Error("no report was given; write `warpglass stats FILE.wgr`");
  const bool of_runs = compares_runs(options);
  std::vector<report::Warning> left_out;
  const std::vector<std::string> files = options.job.narrow(options.files);
  auto runs = of_runs ? open_runs(files, left_out) : std::vector<analysis::compare::Run>();
  name_chosen_jobs(runs);
  const auto report = of_runs ? nullptr : open_report(files, {.only_gpu_work = needs_only_gpu_work(request)});

  Output output(STDOUT_FILENO);
  const Tables tables = format == Format::kCsv && request.reports.size() == 1 ? Tables::kOne : Tables::kSeveral;
  const auto writer = folded ? folded_writer(output) : table_writer(format, tables, output);
  ProgressLine progress;
  request.progress = [&](uint64_t done, uint64_t total) { progress.update(done, total); };
  AfterProgress sink(progress, *writer);
  auto [warnings, caveats] = of_runs ? write_runs(runs, request, sink) : analysis::write_stats(*report, request, sink);
  progress.stop();
  warnings.insert(warnings.end(), left_out.begin(), left_out.end());

  if (format == Format::kText) {
    mark_missing_data(warnings, output);
  } else {
    warnings.insert(warnings.end(), caveats.begin(), caveats.end());
    if (tables == Tables::kSeveral) warnings_table(warnings).send_to(*writer);
  }
  writer->finish();
  print_warnings(warnings);
  return 0;
}

std::vector<std::string> report_words() {
  std::vector<std::string> words = {"all", "trend", "scaling"};
  for (const auto& [name, is_default] : analysis::stats_reports()) words.emplace_back(name);
  return words;
}

std::string report_list() {
  constexpr size_t kNamesInALine = 7;
  std::string text = "Reports (* by default):";
  size_t count = 0;
  for (const auto& [name, is_default] : analysis::stats_reports()) {
    text += fmt::format("{}{}{}", count++ % kNamesInALine == 0 ? "\n  " : " ", name, is_default ? "*" : "");
  }
  return text +
         "\nThe reports trend and scaling read the files as separate runs, and give a row for each."
         "\nThose of ranks, --stacks, --cpu, --trace torch and check are added where the file has their data.\n"
         "For a flame graph: --report gpu_stacks --format folded, or cpu_stacks, or wait_stacks.";
}

}  // namespace

Action declare_stats(Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  arguments.positionals("FILE", options->files, "Reports, or folders of them; together they are one run");
  arguments.repeated("-r,--report", "LIST", options->reports, "The reports to print, or all");
  arguments.suggest(report_words());
  format_option(arguments, options->format);
  arguments.option("--name", "REGEX", options->name, "Only events with a matching name");
  arguments.option("--range", "REGEX", options->range, "Only events inside a range with a matching name");
  arguments.option("--from", "TIME", options->from, "Only events that reach past this time, such as 1.5s");
  arguments.option("--to", "TIME", options->to, "Only events that start before this time");
  arguments.repeated("--device", "LIST", options->devices, "Only these GPUs");
  arguments.repeated("--process", "LIST", options->processes,
                     "Only these processes, as numbered by --report processes");
  options->job.declare(arguments);
  arguments.option("--top", "N", options->top, "At most N rows in a table; 0 for all");
  arguments.footer(report_list());
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
