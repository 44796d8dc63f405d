#include "cli/fronts/ncu/ncu.h"

#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/demangle.h"
#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/fronts/fronts.h"
#include "cli/fronts/job.h"
#include "cli/fronts/measured.h"
#include "metrics/names.h"
#include "report/import_tables.h"

namespace warpglass::fronts {
namespace ncu {
namespace {

using namespace report;

// So that -i prints what was asked for then.
constexpr std::string_view kSectionsTag = "ncu_sections";
constexpr std::string_view kMetricsTag = "ncu_metrics";

// Nothing if no flag names any.
std::optional<Sections> sections_asked(CommandLine& line) {
  if (!line.has("--section") && !line.has("--set")) return std::nullopt;
  Sections sections = sections_matching(split_lists(line.values("--section")));
  for (const std::string& set : line.values("--set")) {
    for (const Section* section : sections_in_set(set)) sections.push_back(section);
  }
  std::ranges::sort(sections);
  sections.erase(std::unique(sections.begin(), sections.end()), sections.end());
  return sections;
}

Words metrics_of(const Sections& sections, Words names) {
  for (const Section* section : sections) {
    for (const Figure& figure : section->figures(true, true)) {
      if (std::ranges::count(names, figure.metric) == 0) names.push_back(figure.metric);
    }
  }
  return names;
}

View view_of(CommandLine& line) {
  View view{.page = line.value("--page").value_or("details"), .csv = line.has("--csv")};
  if (view.page == "source") {
    view.source = line.value("--print-source").value_or(view.source);
    return view;
  }
  view.summary = line.value("--print-summary").value_or(view.summary);
  view.scaled = line.value("--print-units").value_or(view.csv ? "base" : "auto") == "auto";
  view.always_decimals = line.has("--print-fp");
  view.kernel_base = line.value("--print-kernel-base").value_or(view.kernel_base);
  if (view.page == "raw") return view;
  const std::string details = line.value("--print-details").value_or(line.has("--details-all") ? "all" : "header");
  view.heads = details != "body";
  view.bodies = details != "header";
  view.metric_name = line.value("--print-metric-name").value_or(view.metric_name);
  return view;
}

// Which launches the flags choose.
struct Selection {
  explicit Selection(CommandLine& line);

  Words record_words() const;
  Launches among(const MeasuredRun& run) const;

  std::string base;
  std::string expression;  // empty for any name
  std::optional<int64_t> nth, skip, count;
  Words devices;
  bool exact;
};

Selection::Selection(CommandLine& line)
    : base(line.value("--kernel-name-base").value_or("function")),
      skip(line.number("--launch-skip", 0)),
      count(line.number("--launch-count", 1)),
      devices(split_lists(line.values("--devices"))),
      exact(skip || count || line.has("--kernel-id") || line.has("--every-launch")) {
  for (const std::string& device : devices) whole_number(device, "--devices", 0);
  Words names = line.values("--kernel-name");
  for (const std::string& pattern : line.values("--kernel-regex")) names.push_back("regex:" + pattern);
  if (line.values("--kernel-id").size() > 1) throw Error("--kernel-id is refused a second time: run once for each");
  if (const auto text = line.value("--kernel-id")) {
    const KernelId id(*text, "--kernel-id");
    if (!id.name.empty() && !names.empty()) throw Error("-k and --kernel-id both name a kernel: give one");
    if (!id.name.empty()) names = {id.name};
    nth = id.invocation;
  }
  for (std::string& name : names) name = name.starts_with("regex:") ? name.substr(6) : exactly(name);
  expression = joined(names, "|");
  if (const auto before = line.number("--launch-skip-before-match", 0); before > 0) {
    if (!expression.empty() || nth || !devices.empty() || line.has("--nvtx-include"))
      throw Error("--launch-skip-before-match is refused beside a filter: only matching launches are counted; use -s");
    skip = std::min(*before, INT64_MAX - skip.value_or(0)) + skip.value_or(0);
    exact = true;
  }
}

Words Selection::record_words() const {
  Words words;
  if (!expression.empty()) words.push_back("--kernel=" + kernel_pattern(expression, base));
  if (nth) words.push_back(fmt::format("--nth={}", *nth));
  if (skip) words.push_back(fmt::format("--launch-skip={}", *skip));
  if (count) words.push_back(fmt::format("--launch-count={}", *count));
  if (exact && !nth && !count) words.emplace_back("--every-launch");
  if (!devices.empty()) words.push_back("--device=" + joined(devices, ","));
  words.push_back(selection_tag(exact));
  return words;
}

Launches Selection::among(const MeasuredRun& run) const {
  const analysis::Pattern pattern(expression, "-k");
  std::map<std::string_view, int64_t> seen;
  int64_t matched = 0;
  Launches chosen;
  for (const Launch* launch : run.launches()) {
    const std::string& name = launch->group->name;
    const bool matches = pattern.matches(base == "function"  ? function_of(name)
                                         : base == "mangled" ? run.mangled_name(*launch)
                                                             : name) &&
                         (devices.empty() || std::ranges::count(devices, std::to_string(launch->device)) > 0) &&
                         (!nth || ++seen[name] == nth);
    if (matches && ++matched > skip.value_or(0) && std::ssize(chosen) < count.value_or(INT64_MAX))
      chosen.push_back(launch);
  }
  return chosen;
}

// As in "Domain@name/", where a closing slash or a bracket tells a push/pop range from a start/end one.
std::string range_named(CommandLine& line) {
  const Words given = line.values("--nvtx-include");
  std::string name = given[0];
  if (const size_t at = name.find('@'); at != std::string::npos) {
    warn(fmt::format("--nvtx-include {}: a range of that name counts in any domain", name));
    name.erase(0, at + 1);
  }
  if (name.ends_with('/')) name.pop_back();
  std::string plain;
  for (size_t i = 0; i < name.size(); ++i) {
    if (given.size() > 1 || name.starts_with("regex:") ||
        std::string_view("/,[]*+").find(name[i]) != std::string_view::npos)
      throw Error("--nvtx-include {} is refused: only one range, by its plain name, can be given", given.back());
    plain += name[i] == '\\' && i + 1 < name.size() ? name[++i] : name[i];
  }
  return plain;
}

Job job_for(CommandLine& line, const View& view) {
  Job job{.words = Selection(line).record_words(), .output = line.value("--export"), .joins_windows = true};
  job.force = job.output && line.has("--force-overwrite");
  if (const auto count = line.number("--launch-count", 1); count && line.is_on("--kill"))
    job.end_after_launches = *count;
  Words ids;
  std::set<std::string> ours;
  for (const Section* section : view.sections) {
    ids.emplace_back(section->id);
    if (!section->ours.empty()) ours.emplace(section->ours);
  }
  Words counters = metrics_of(view.sections, view.metrics);
  std::erase_if(counters, metrics::is_computed);
  if (counters.empty()) counters.emplace_back(metrics::kDuration);
  if (!ours.empty()) job.words.push_back("--section=" + joined({ours.begin(), ours.end()}, ","));
  job.words.push_back("--metrics=" + joined(counters, ","));
  job.words.push_back(fmt::format("--tag={}={}", kSectionsTag, joined(ids, ",")));
  job.words.push_back(fmt::format("--tag={}={}", kMetricsTag, joined(view.metrics, ",")));
  job.words.emplace_back(line.value("--cache-control") == "none" ? "--cache=warm" : "--cache=cold");
  if (line.has("--nvtx-include")) job.words.push_back("--in-range=" + range_named(line));
  if (line.has("--disable-profiler-start-stop") && !line.is_on("--profile-from-start", true))
    throw Error("with --disable-profiler-start-stop and --profile-from-start off, nothing would be measured");

  if (std::ranges::count(ids, kSourceSection) == 0 && view.page != "source") return job;
  job.words.emplace_back("--source");
  if (!line.is_on("--import-source", true)) job.words.emplace_back("--no-embed-source");
  for (const char* flag : {"--source-folders", "--resolve-source-file"}) {
    for (const std::filesystem::path path : split_lists(line.values(flag))) {
      const bool is_file = std::filesystem::is_regular_file(path);
      job.words.push_back("--source-root=" + (is_file ? std::filesystem::absolute(path).parent_path() : path).string());
    }
  }
  return job;
}

void print_results(Log& log, const Report& report, const MeasuredRun& run, const Launches& launches, const View& view) {
  if (view.page != "source") {
    if (!launches.empty()) print_page(log, report, run, launches, view);
    return;
  }
  Words kernels;
  for (const Launch* launch : launches) kernels.push_back(launch->group->name);
  if (!launches.empty() || run.launches().empty()) print_source_page(log, report, kernels, view);
}

Words remarks_on(const Report& report, const MeasuredRun& run, const Launches& launches, const View& view) {
  Words remarks;
  if (run.is_sample() && view.page != "source") remarks.push_back(run.sampling_remark());
  if (!run.spreading_remark().empty()) remarks.push_back(run.spreading_remark());
  for (const Warning& warning : report.warnings()) remarks.push_back(warning.message);
  if (launches.empty() && view.page != "source") remarks.emplace_back("No kernels were profiled.");
  return remarks;
}

void show_run(Log& log, const Recorded& recorded, const View& view, bool quiet, bool has_page) {
  const MeasuredRun run(recorded.report);
  std::vector<Processes::Row> processes = recorded.report.rows<Processes>();
  std::erase_if(processes, [&](const Processes::Row& process) { return quiet || process.cupti_version.empty(); });
  for (const Processes::Row& process : processes)
    log.line("==PROF== Connected to process {} ({})", process.pid, printable(process.command));
  for (const Launch* launch : quiet || (view.csv && has_page) ? Launches() : run.launches()) {
    log.line("==PROF== Profiling \"{}\" - {}: 0%....50%....100% - {} pass{}",
             printable(function_of(launch->group->name)), launch->number, launch->passes,
             launch->passes == 1 ? "" : "es");
  }
  for (const Processes::Row& process : processes) log.line("==PROF== Disconnected from process {}", process.pid);
  if (!quiet && !run.is_sample() && !run.sampling_remark().empty()) log.line("==PROF== {}", run.sampling_remark());
  for (const std::string& remark : remarks_on(recorded.report, run, run.launches(), view))
    log.warning("==WARNING== ", remark);
  for (const std::string& path : quiet ? Words() : recorded.paths)
    log.line("==PROF== Report: {}", printable(std::filesystem::absolute(path).string()));
  log.flush();
  if (has_page) print_results(log, recorded.report, run, run.launches(), view);
  log.flush();
}

int profile(CommandLine& line) {
  const bool quiet = line.has("--quiet");
  const bool has_page = !quiet && (!line.has("--export") || line.has("--page") ||
                                   line.value("--print-summary").value_or("none") != "none");
  View view = has_page ? view_of(line) : View();
  view.metrics = metrics_asked(line);
  view.sections = sections_asked(line).value_or(view.metrics.empty() ? sections_in_set("basic") : Sections());
  const LogChoice log_choice(line.value("--log-file"), STDOUT_FILENO);
  return run_job(line, job_for(line, view), [&](const Recorded& recorded) {
    Log log = log_choice.open(recorded.pid);
    show_run(log, recorded, view, quiet, has_page);
  });
}

void choose_from_report(CommandLine& line, const MeasuredRun& run, bool is_foreign, View& view) {
  view.metrics = metrics_asked(line, run.metric_names());
  const std::optional<Sections> asked = sections_asked(line);
  const auto tagged = [&](std::string_view key) { return run.tag(key).empty() ? Words() : split(run.tag(key), ','); };
  view.only_known = true;
  if (asked || !view.metrics.empty()) {
    view.sections = asked.value_or(Sections());
  } else if (!tagged(kSectionsTag).empty() || !tagged(kMetricsTag).empty()) {
    view.sections = sections_matching(tagged(kSectionsTag));
    view.metrics = tagged(kMetricsTag);
    view.only_known = false;
  } else {
    if (!is_foreign && view.page == "details")
      warn("it was not recorded through `ncu`, so most figures are missing here; `warpglass kernel` shows all");
    view.sections = all_sections();
    Words in_sections;
    for (const Section* section : view.sections) {
      for (const Figure& figure : section->figures(true, view.bodies || view.page == "raw"))
        in_sections.push_back(figure.metric);
    }
    view.metrics = analysis::named_metrics(run.kernels());
    for (const std::string& name : is_foreign ? run.metric_names() : Words()) {
      if (std::ranges::count(in_sections, name) == 0 && !metrics::is_computed(name)) view.metrics.push_back(name);
    }
    std::ranges::sort(view.metrics);
  }
}

// Here CSV has no lines above it, since scripts hand it straight to a parser.
int print_report(CommandLine& line, const std::string& input) {
  if (line.has("--nvtx-include") || line.has("--export"))
    throw Error("--nvtx-include and -o are refused with -i; see `warpglass stats --range` and `warpglass export`");
  View view = view_of(line);
  view.marks_sample = view.csv;
  const Selection selection(line);
  const LogChoice log_choice(line.value("--log-file"), STDOUT_FILENO);
  const auto report = open_input(input);
  log_choice.spare_input(input, *report);
  const MeasuredRun run(*report);
  choose_from_report(line, run, !report->rows<Imports>().empty(), view);
  line.warn_of_the_rest();
  const Launches launches = selection.among(run);
  Log log = log_choice.open(getpid());
  for (const std::string& remark : remarks_on(*report, run, launches, view))
    view.csv ? warn(remark) : log.warning("==WARNING== ", remark);
  print_results(log, *report, run, launches, view);
  log.flush();
  return 0;
}

int list(CommandLine& line) {
  Log log = LogChoice(line.value("--log-file"), STDOUT_FILENO).open(getpid());
  const auto chosen = [&] { return sections_asked(line).value_or(sections_in_set("basic")); };
  if (line.has("--list-sections")) list_sections(log, chosen(), line.has("--csv"));
  if (line.has("--list-sets")) list_sets(log, line.has("--csv"));
  if (line.has("--list-chips")) list_chips(log);
  if (line.has("--list-metrics")) log.line("{}", joined(metrics_of(chosen(), metrics_asked(line)), "\n"));
  if (line.has("--query-metrics") || line.has("--query-metrics-mode")) query_metrics(line, log);
  log.flush();
  line.warn_of_the_rest();
  return 0;
}

}  // namespace
}  // namespace ncu

int run_ncu(const std::vector<std::string>& words) {
  CommandLine line(ncu::kTool, words);
  if (line.answer_about_tool()) return 0;
  const bool lists = std::ranges::any_of(
      split("--list-sections --list-sets --list-chips --list-metrics --query-metrics --query-metrics-mode", ' '),
      [&](const std::string& flag) { return line.has(flag); });
  const auto input = lists ? std::nullopt : line.value("--import");
  if (!lists && !input) return ncu::profile(line);
  if (!line.operands().empty())
    warn(fmt::format("'{}' is not run: the flags ask only to read or list", line.operands()[0]));
  return lists ? ncu::list(line) : ncu::print_report(line, *input);
}

}  // namespace warpglass::fronts
