#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "analysis/kernel/choose.h"
#include "analysis/kernel/tables.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/commands.h"
#include "cli/open_report.h"
#include "cli/render/kernel_text.h"
#include "cli/render/progress.h"
#include "cli/render/render.h"
#include "metrics/checked_name.h"

namespace warpglass::cli {
namespace {

using analysis::KernelView;
using analysis::LaunchClass;
using analysis::Subject;
using report::Warning;

constexpr size_t kClassesForPeople = 3;
constexpr size_t kLinesForPeople = 20;

struct Options {
  std::vector<std::string> words;
  std::vector<std::string> sections;
  std::vector<std::string> section_files;
  std::vector<std::string> metrics;
  std::vector<std::string> baselines;
  std::optional<int64_t> launch;
  std::optional<int64_t> top;
  std::string format;
};

struct Run {
  explicit Run(const std::vector<std::string>& files) : report(open_report(files)) {
    ProgressLine progress;
    kernels = analysis::read_kernels(*report, [&](uint64_t done, uint64_t total) { progress.update(done, total); });
  }

  std::shared_ptr<const report::Report> report;
  analysis::RunKernels kernels;
};

// Another report, another kernel, both or neither.
class Baseline {
 public:
  Baseline(const std::vector<std::string>& words, const Run& own) {
    std::vector<std::string> files;
    std::vector<std::string> names;
    for (const std::string& word : words) (is_file(word) ? files : names).push_back(word);
    if (names.size() > 1) throw Error("--baseline: name one kernel, with or without a report");
    if (!files.empty()) other_.emplace(files);
    run_ = words.empty() ? nullptr : other_ ? &other_->kernels : &own.kernels;
    if (!names.empty()) named_ = analysis::classes_named(*run_, names[0]);
  }

  bool is_given() const { return run_ != nullptr; }
  std::vector<Warning> warnings() const { return other_ ? other_->report->warnings() : std::vector<Warning>(); }

  std::optional<Subject> for_class(const LaunchClass& group) const {
    if (run_ == nullptr) return std::nullopt;
    const auto other = std::ranges::find_if(named_, [&](const LaunchClass* named) { return named != &group; });
    const LaunchClass* found = named_.empty()          ? analysis::counterpart_in(*run_, group)
                               : other == named_.end() ? nullptr
                                                       : *other;
    return found == nullptr ? std::nullopt : std::optional(Subject{run_, found});
  }

 private:
  std::optional<Run> other_;
  const analysis::RunKernels* run_;
  std::vector<const LaunchClass*> named_;
};

analysis::ViewRequest view_request(const Options& options, const metrics::Catalog& catalog,
                                   const analysis::RunKernels& run) {
  analysis::ViewRequest request{catalog.select(options.sections)};
  for (const std::string& name : split_lists(options.metrics)) {
    const auto has_it = [&](const LaunchClass& group) { return group.metrics.contains(name); };
    const bool known = catalog.nvprof_name(name) != nullptr || std::ranges::any_of(run.classes, has_it);
    request.metrics.push_back(known ? name : metrics::checked_name(name, catalog));
  }
  request.recorded_metrics = options.sections.empty() && options.metrics.empty();
  for (const metrics::Section& section : catalog.sections()) {
    if (request.recorded_metrics) request.sections.push_back(&section);
  }
  return request;
}

Warning unmeasured_launch(const analysis::OneLaunch& one) {
  std::vector<std::string> numbers;
  for (const int64_t number : one.measured_numbers) numbers.push_back(std::to_string(number));
  return {"launch_not_measured",
          fmt::format("This launch has no counters. Those that do include {}.", listed(numbers, "and"))};
}

// The report's own note says why, if counters were asked for and could not be had.
bool is_about_counters(const Warning& warning) { return warning.code.find("counter") != std::string::npos; }

Warning no_counters(std::span<const Warning> warnings) {
  const auto reason = std::ranges::find_if(warnings, is_about_counters);
  if (reason != warnings.end()) return {"no_counters", "The report has no counters: " + reason->message};
  return {"no_counters", "The report has no counters. For them, run `warpglass record --counters -- PROGRAM`."};
}

// Indented lines are commands to paste, and so are not wrapped.
void write_with_commands(const std::string& message, Output& output) {
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(' ')) {
      output.buffer() += printable(line) + '\n';
    } else {
      Page(output).sentence(line);
    }
  }
  output.buffer() += '\n';
}

void write_text(std::span<const KernelView> views, std::span<const LaunchClass* const> classes,
                const metrics::Catalog& catalog, bool sections_were_named, Output& output) {
  const analysis::RunKernels& run = *views[0].subject.run;
  Page page(output);
  if (classes.size() > 1 && run.has_counters) {
    const auto writer = text_writer(output);
    analysis::class_lines(run, classes.first(std::min(classes.size(), std::max(kLinesForPeople, views.size()))),
                          catalog)
        .send_to(*writer);
    if (const auto coverage = run.coverage())
      page.sentence(fmt::format("Classes with counters take {:.1f}% of GPU time.", 100 * *coverage));
    page.blank_line();
  }
  for (const KernelView& view : views) {
    if (&view != views.data()) output.buffer() += "\n\n";
    write_kernel(view, sections_were_named, page);
  }
  if (views.size() == classes.size()) return;
  page.blank_line();
  page.sentence(fmt::format("Shown: {} of {} launch classes. Name a kernel, or give --top N (0 for all).", views.size(),
                            format_count(std::ssize(classes))));
}

void write_tables(std::span<const KernelView> views, const metrics::Catalog& catalog, std::vector<Warning> warnings,
                  Format format, Output& output) {
  const auto writer = table_writer(format, Tables::kSeveral, output);
  for (const analysis::ResultTable& table : analysis::view_tables(views, catalog)) table.send_to(*writer);
  for (const KernelView& view : views) {
    for (const Warning& caveat : view.caveats)
      warnings.push_back({caveat.code, view.subject.group->name + ": " + caveat.message});
  }
  warnings_table(warnings).send_to(*writer);
  writer->finish();
}

size_t classes_to_show(const Options& options, Format format) {
  if (options.top.value_or(0) < 0) throw Error("--top: {} is not a number of classes; 0 gives them all", *options.top);
  const auto top = static_cast<size_t>(options.top.value_or(format == Format::kText ? kClassesForPeople : 0));
  return top == 0 ? SIZE_MAX : top;
}

int run(const Options& options) {
  const Format format = parse_format(options.format);
  const size_t top = classes_to_show(options, format);
  if (options.words.empty()) throw Error("no report was given; write `warpglass kernel FILE.wgr [NAME]`");
  std::vector<std::string> files = options.words;
  const bool has_name = files.size() > 1 && !is_file(files.back());
  if (has_name) files.pop_back();
  const metrics::Catalog catalog(options.section_files);
  const Run own(files);
  const Baseline baseline(options.baselines, own);
  const analysis::ViewRequest request = view_request(options, catalog, own.kernels);

  std::vector<const LaunchClass*> classes = analysis::classes_named(own.kernels, has_name ? options.words.back() : "");
  std::optional<analysis::OneLaunch> one;
  if (options.launch) classes = {&one.emplace(analysis::one_launch(*own.report, classes, *options.launch)).launch};
  std::vector<KernelView> views;
  for (const LaunchClass* group : std::span(classes).first(std::min(top, classes.size()))) {
    KernelView& view =
        views.emplace_back(analysis::view_kernel({&own.kernels, group}, baseline.for_class(*group), catalog, request));
    if (baseline.is_given() && !view.baseline)
      view.caveats.push_back({"no_baseline", "The baseline has no other kernel to set against this one."});
    if (one && group->metrics.empty() && !one->measured_numbers.empty())
      view.caveats.push_back(unmeasured_launch(*one));
  }

  std::vector<Warning> warnings = own.report->warnings();
  std::vector<Warning> with_reason = warnings;
  if (!own.kernels.has_counters) with_reason.push_back(no_counters(warnings));
  Output output(STDOUT_FILENO);
  if (format == Format::kText) {
    if (!own.kernels.has_counters) write_with_commands(with_reason.back().message, output);
    write_text(views, classes, catalog, !request.recorded_metrics, output);
    mark_missing_data(warnings, output);
    output.flush();
    const auto told = std::ranges::find_if(warnings, is_about_counters);
    if (!own.kernels.has_counters && told != warnings.end()) warnings.erase(told);
  } else {
    write_tables(views, catalog, with_reason, format, output);
  }
  print_warnings(warnings);
  print_warnings(baseline.warnings());
  return 0;
}

}  // namespace

Action declare_kernel(Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  arguments.positionals("FILE", options->words,
                        "Reports, which together are one run; then, if you like, a kernel's NAME");
  arguments.repeated("--section", "LIST", options->sections, "Only these sections: names or a pattern");
  arguments.repeated("--section-file", "FILE", options->section_files, "Add a section of your own, in TOML");
  arguments.repeated("--metrics", "LIST", options->metrics, "Only these metrics, by CUPTI's or nvprof's names");
  arguments.option("--launch", "N", options->launch, "Just the N-th launch of NAME, from 1");
  arguments.repeated("--baseline", "WHAT", options->baselines,
                     "Compare with this kernel or report; give both for a kernel in a report");
  arguments.option("--top", "N", options->top, "At most N launch classes; 0 for all (default: 3 in text, else all)");
  format_option(arguments, options->format);
  arguments.footer(
      "NAME is a function's name, a part of one, or a regular expression.\n`warpglass metrics --list-sections` lists "
      "the sections.");
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
