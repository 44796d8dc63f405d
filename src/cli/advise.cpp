#include "analysis/advise/advise.h"

#include <unistd.h>

#include "base/error.h"
#include "base/heap.h"
#include "cli/commands.h"
#include "cli/job_choice.h"
#include "cli/open_report.h"
#include "cli/render/advice_text.h"
#include "cli/render/progress.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

using analysis::advise::Advice;

constexpr int64_t kDefaultFindingsForPeople = 5;
constexpr size_t kWidthOffATerminal = 120;

struct Options {
  std::vector<std::string> files;
  std::vector<std::string> what_ifs;
  std::string format = "text";
  std::optional<int64_t> top;
  JobChoice job;
};

void write_tables(const Advice& advice, size_t top, std::span<const report::Warning> warnings, TableWriter& writer) {
  const size_t count = top == 0 ? advice.findings.size() : std::min(top, advice.findings.size());
  findings_table(std::span(advice.findings).first(count)).send_to(writer);
  for (const auto* table : {&advice.overview, &advice.time, &advice.outliers, &advice.critical_path, &advice.what_if})
    table->send_to(writer);
  gaps_table(advice.gaps).send_to(writer);
  warnings_table(warnings).send_to(writer);
  writer.finish();
}

int run(const Options& options) {
  const bool for_people = options.format == "text" || options.format == "markdown";
  if (!for_people && options.format != "csv" && options.format != "json")
    throw Error("--format: '{}' is not a format; use text, csv, json or markdown", options.format);
  if (options.top.value_or(0) < 0) throw Error("--top: {} is not a number of findings; 0 gives them all", *options.top);
  if (options.files.empty()) throw Error("no report was given; write `warpglass advise FILE.wgr`");
  const auto top = static_cast<size_t>(options.top.value_or(for_people ? kDefaultFindingsForPeople : 0));

  analysis::advise::Request request;
  for (const std::string& question : options.what_ifs) request.what_ifs.emplace_back(question);
  const auto report = open_report(options.job.narrow(options.files));
  keep_freed_memory(32 << 20, 64 << 20);
  ProgressLine progress;
  request.progress = [&](uint64_t done, uint64_t total) { progress.update(done, total); };
  const Advice advice = analysis::advise::advise(*report, request);
  progress.stop();
  std::vector<report::Warning> warnings = report->warnings();
  warnings.insert(warnings.end(), advice.warnings.begin(), advice.warnings.end());

  Output output(STDOUT_FILENO);
  if (options.format == "text") {
    output.set_default_width(kWidthOffATerminal);
    write_advice_text(advice, top, output);
    mark_missing_data(warnings, output);
  } else if (options.format == "markdown") {
    write_advice_markdown(advice, top, warnings, output);
  } else {
    write_tables(advice, top, warnings, *table_writer(parse_format(options.format), Tables::kSeveral, output));
  }
  output.flush();
  print_warnings(warnings);
  return 0;
}

}  // namespace

Action declare_advise(Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  arguments.positionals("FILE", options->files,
                        "Reports, folders or other profilers' files; together they are one run");
  arguments.repeated("--what-if", "PATTERN=2x", options->what_ifs,
                     "The saving if the kernels, copies and ranges that match were that much faster; may be repeated");
  options->job.declare(arguments);
  arguments.option("--top", "N", options->top, "At most N findings; 0 for all");
  arguments.option("--format", "text|csv|json|markdown", options->format, "Text by default");
  arguments.footer("Example: warpglass advise run.wgr --what-if 'gemm=2x'");
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
