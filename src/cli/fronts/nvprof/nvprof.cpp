#include "cli/fronts/nvprof/nvprof.h"

#include <unistd.h>

#include <filesystem>

#include "analysis/kernel/counter_rows.h"
#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/fronts/fronts.h"
#include "cli/fronts/job.h"
#include "cli/fronts/measured.h"
#include "metrics/names.h"

namespace warpglass::fronts {
namespace nvprof {
namespace {

using namespace report;

// They keep the order that was asked for, and tell events from metrics.
constexpr std::string_view kMetricsTag = "nvprof_metrics";
constexpr std::string_view kEventsTag = "nvprof_events";

// What is to be printed.
struct Wanted {
  explicit Wanted(CommandLine& line);

  Style style;
  bool quiet;
  bool gpu_summary, api_summary, by_gpu, gpu_trace, api_trace;
  bool by_flag;  // else it is the default summary
};

Wanted::Wanted(CommandLine& line)
    : style{line.has("--csv"), line.value("--normalized-time-unit").value_or("auto"), !line.is_on("--demangling", true),
            line.value("--profile-api-trace").value_or("all")},
      quiet(line.has("--quiet")),
      gpu_summary(line.has("--print-gpu-summary")),
      api_summary(line.has("--print-api-summary")),
      by_gpu(line.has("--print-summary-per-gpu")),
      gpu_trace(line.has("--print-gpu-trace")),
      api_trace(line.has("--print-api-trace")) {
  const bool summary = line.has("--print-summary");
  by_flag = summary || gpu_summary || api_summary || by_gpu || gpu_trace || api_trace;
  const Words traced = split_lists(line.values("--trace"));
  for (const std::string& side : traced) {
    if (side != "api" && side != "gpu") throw Error("--trace is api, gpu or both, not '{}'", side);
  }
  const auto is_traced = [&](std::string_view side) { return traced.empty() || std::ranges::count(traced, side) > 0; };
  if (!is_traced("api")) style.api = "none";
  gpu_summary |= (summary || !by_flag) && is_traced("gpu");
  api_summary |= (summary || !by_flag) && style.api != "none";
}

Words without_repeats(const Words& words) {
  Words once;
  for (const std::string& word : words) {
    if (std::ranges::count(once, word) == 0) once.push_back(word);
  }
  return once;
}

Words metrics_asked(CommandLine& line) {
  Words names = split_lists(line.values("--metrics"));
  if (std::erase(names, "all") == 0) return without_repeats(names);
  const metrics::Catalog catalog;
  for (const metrics::NvprofName& old : catalog.nvprof_names()) {
    if (old.formula) names.push_back(old.name);
  }
  return without_repeats(names);
}

Words events_asked(CommandLine& line) {
  const Words names = split_lists(line.values("--events"));
  return std::ranges::count(names, "all") > 0 ? all_events() : without_repeats(names);
}

std::optional<std::string> only_scope(CommandLine& line, std::string_view flag) {
  const Words scopes = without_repeats(line.values(flag));
  if (scopes.size() > 1) throw Error("{} is refused a second time: one run has one scope; run once for each", flag);
  return scopes.empty() ? std::nullopt : std::optional(scopes[0]);
}

void select_launches(CommandLine& line, Words& words) {
  bool exact = line.has("--every-launch");
  if (exact) words.emplace_back("--every-launch");
  if (auto name = only_scope(line, "--kernels")) {
    // A name with namespaces has colons too, but no context comes before them.
    const size_t colon = name->find(':');
    if (colon != std::string::npos &&
        (split(*name, ':').size() == 4 || name->find_first_not_of("0123456789") == colon)) {
      const KernelId id(*name, "--kernels");
      name = id.name;
      if (id.invocation) words.push_back(fmt::format("--nth={}", *id.invocation));
      exact |= id.invocation.has_value();
    }
    if (!name->empty()) words.push_back("--kernel=" + kernel_pattern(*name, "demangled"));
  }
  if (const auto devices = only_scope(line, "--devices"); devices && devices != "all")
    words.push_back("--device=" + *devices);
  words.push_back(selection_tag(exact));
}

Job job_for(CommandLine& line, const Wanted& wanted) {
  Job job{.output = line.value("--export-profile"), .joins_windows = true};
  job.force = job.output && line.has("--force-overwrite");
  const Words metrics = metrics_asked(line);
  const Words events = events_asked(line);
  Words counters = metrics;
  for (const std::string& event : events) counters.push_back(metric_of_event(event));
  if (!counters.empty()) job.words.push_back("--metrics=" + joined(counters, ","));
  if (!metrics.empty()) job.words.push_back(fmt::format("--tag={}={}", kMetricsTag, joined(metrics, ",")));
  if (!events.empty()) job.words.push_back(fmt::format("--tag={}={}", kEventsTag, joined(events, ",")));
  const bool analysis = line.has("--analysis-metrics");
  if (analysis && !job.output) throw Error("--analysis-metrics needs -o: its results are for `warpglass kernel`");
  if (analysis) job.words.insert(job.words.end(), {"--counters=full", "--source"});
  if (analysis || !counters.empty()) {
    select_launches(line, job.words);
  } else {
    if (line.has("--devices") && line.value("--devices") != "all")
      throw Error("--devices is refused without --metrics: all GPUs are traced; set CUDA_VISIBLE_DEVICES");
    if (wanted.api_summary || wanted.api_trace) job.words.emplace_back("--trace=all");
  }
  if (const auto seconds = line.number("--timeout", 1)) {
    job.words.push_back(fmt::format("--duration={}", *seconds));
    job.end_after_reports = 1;
  }
  return job;
}

void print_timeline(const Page& page, const Wanted& wanted) {
  if (wanted.by_gpu) {
    DeviceTitles titles(page.report);
    for (const Devices::Row& device : page.report.rows<Devices>()) {
      Page one = page;
      one.filter.devices = {device.device};
      page.log.line("\n{}Device \"{}\"", page.tag(), printable(titles[device.device]));
      print_summary(one, true, false);
    }
  }
  const bool gpu_summary = wanted.gpu_summary && !wanted.by_gpu;
  if (gpu_summary || wanted.api_summary) print_summary(page, gpu_summary, wanted.api_summary);
  if (wanted.gpu_trace || wanted.api_trace) print_trace(page, wanted.gpu_trace, wanted.api_trace);
  if (wanted.gpu_summary && wanted.api_summary) print_ranges(page);
  if (wanted.gpu_summary || wanted.gpu_trace) print_unified_memory(page);
}

// Those that used CUDA or NVTX, or else the first.
std::vector<Processes::Row> processes_to_show(const Report& report) {
  std::set<int64_t> active;
  for (const Table* table : {&Kernels::kTable, &Copies::kTable, &Memsets::kTable, &ApiCalls::kTable, &Ranges::kTable}) {
    for (const FrameInfo& info : report.frames(*table)) active.insert(info.bounds[table->find("process")].min);
  }
  std::vector<Processes::Row> processes = report.rows<Processes>();
  if (!active.empty()) std::erase_if(processes, [&](const auto& row) { return !active.contains(row.process); });
  if (active.empty() || processes.empty()) processes.resize(1);
  return processes;
}

class Results {
 public:
  Results(const Report& report, const Wanted& wanted, Log& log, bool just_recorded)
      : report_(report),
        wanted_(wanted),
        log_(log),
        just_recorded_(just_recorded),
        processes_(processes_to_show(report)) {}

  void print(const Words& kept) {
    for (const Processes::Row& process : processes_) {
      if (just_recorded_ && !wanted_.quiet) {
        log_.line("{}NVPROF is profiling process {}, command: {}", page_of(process).tag(), process.pid,
                  printable(process.command));
      }
    }
    const Page first = page_of(processes_[0]);
    const bool has_tables = !wanted_.quiet && (kept.empty() || wanted_.by_flag);
    const bool only_counters =
        report_.frames(Kernels::kTable).empty() && !report_.frames(LaunchMetrics::kTable).empty();
    if (only_counters || std::ranges::count(report_.rows<RequestedMetrics>(), 1, &RequestedMetrics::Row::by_name) > 0) {
      print_counters(first, has_tables);
    } else {
      if (just_recorded_ && analysis::has_counters(report_)) print_counters(first, false);
      for (const Processes::Row& process : has_tables ? processes_ : std::vector<Processes::Row>()) {
        introduce(process);
        print_timeline(page_of(process), wanted_);
      }
    }
    for (const Warning& warning : report_.warnings()) log_.warning(first.tag() + "Warning: ", warning.message);
    for (const std::string& path : wanted_.quiet ? Words() : kept)
      log_.line("{}Generated result file: {}", first.tag(), printable(std::filesystem::absolute(path).string()));
    log_.flush();
  }

 private:
  Page page_of(const Processes::Row& process) const {
    Page page{log_, wanted_.style, report_, process.pid};
    if (process.process != kNull) page.filter.processes = {process.process};
    return page;
  }

  void introduce(const Processes::Row& process) {
    const std::string tag = page_of(process).tag();
    if (just_recorded_ || processes_.size() > 1)
      log_.line("{}Profiling application: {}", tag, printable(process.command));
    log_.line("{}Profiling result:", tag);
  }

  // Estimates are made for the whole run, so all its processes share one table.
  void print_counters(const Page& page, bool has_tables) {
    const MeasuredRun run(report_);
    const auto tagged = [&](std::string_view key) { return run.tag(key).empty() ? Words() : split(run.tag(key), ','); };
    const Words events = tagged(kEventsTag);
    Words metrics = tagged(kMetricsTag);
    const Words stored = analysis::named_metrics(run.kernels());
    for (std::string& metric : metrics) {  // a counter may have been given without its ending
      const auto whole = std::ranges::find(stored, metric, metrics::base_name);
      if (whole != stored.end()) metric = *whole;
    }
    if (metrics.empty() && events.empty()) metrics = stored;
    if (metrics.empty() && events.empty()) {  // another tool's file does not say what was asked for
      metrics = run.metric_names();
      std::erase_if(metrics, metrics::is_computed);
    }
    std::erase_if(metrics, [&](const std::string& metric) {
      const std::string why = run.why_unavailable(metric);
      if (!why.empty())
        log_.warning(page.tag() + "Warning: ", fmt::format("Metric \"{}\" is left out: {}", metric, why));
      return !why.empty();
    });

    // Scripts count the lines above the table, and nvprof had one here.
    const std::string remark = run.sampling_remark();
    if (run.is_sample()) {
      log_.warning(page.tag() + "Warning: ", remark);
    } else if (!wanted_.quiet && !run.launches().empty()) {
      log_.line("{}{}", page.tag(), remark.empty() ? "Exactly the launches asked for were measured" : remark);
    }
    if (has_tables) {
      introduce(processes_[0]);
      if (wanted_.gpu_trace) print_measured_launches(page, run, events, metrics);
      if (!wanted_.gpu_trace && !events.empty()) print_events(page, run, events);
      if (!wanted_.gpu_trace && (events.empty() || !metrics.empty())) print_metrics(page, run, metrics);
      if (wanted_.api_trace || (wanted_.by_flag && wanted_.api_summary && !wanted_.gpu_summary))
        warn("calls are not listed beside metrics; keep a report with -o, and see `warpglass stats -r api_calls`");
    }
    if (const std::string spread = run.spreading_remark(); !spread.empty())
      log_.warning(page.tag() + "Warning: ", spread);
  }

  const Report& report_;
  const Wanted& wanted_;
  Log& log_;
  bool just_recorded_;
  std::vector<Processes::Row> processes_;
};

}  // namespace
}  // namespace nvprof

int run_nvprof(const std::vector<std::string>& words) {
  using namespace nvprof;
  CommandLine line(kTool, words);
  if (line.answer_about_tool()) return 0;
  const bool lists_metrics = line.has("--query-metrics");
  const bool lists_events = line.has("--query-events");
  const auto input = line.value("--import-profile");
  if ((lists_metrics || lists_events || input) && !line.operands().empty())
    warn(fmt::format("'{}' is not run: the flags ask only to read or list", line.operands()[0]));

  if (lists_metrics || lists_events) {
    const auto device = line.value("--devices") == "all" ? std::nullopt : line.number("--devices", 0);
    Log log = LogChoice(line.value("--log-file"), STDOUT_FILENO).open(getpid());
    line.warn_of_the_rest();
    if (lists_events) list_events(log);
    if (lists_metrics) list_metrics(log, device);
    log.flush();
    return 0;
  }

  const Wanted wanted(line);
  const LogChoice log_choice(line.value("--log-file"), STDERR_FILENO);
  if (input) {
    if (line.has("--kernels") || line.has("--devices"))
      throw Error("--kernels and --devices are refused with -i; use `warpglass stats --name` and --device");
    line.warn_of_the_rest();
    const auto report = open_input(*input);
    log_choice.spare_input(*input, *report);
    Log log = log_choice.open(getpid());
    Results(*report, wanted, log, false).print({});
    return 0;
  }
  return run_job(line, job_for(line, wanted), [&](const Recorded& run) {
    Log log = log_choice.open(run.pid);
    Results(run.report, wanted, log, true).print(run.paths);
  });
}

}  // namespace warpglass::fronts
