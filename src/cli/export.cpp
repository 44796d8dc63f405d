#include "formats/export/export.h"

#include "base/error.h"
#include "base/words.h"
#include "cli/commands.h"
#include "cli/job_choice.h"
#include "cli/open_report.h"
#include "cli/render/progress.h"
#include "cli/render/render.h"
#include "cli/viewer_reports.h"

namespace warpglass::cli {
namespace {

int run_export(formats::ExportOptions options, const ViewerFlags& viewer, const JobChoice& job) {
  if (options.inputs.empty())
    throw Error("give a report, as in: warpglass export run.wgr --to perfetto -o run.pftrace");
  formats::check_export(options);
  options.inputs = job.narrow(options.inputs);
  if (options.format == "html") {
    export_html(options, viewer);
    return 0;
  }
  if (viewer.any()) throw Error("--one-run and --source-root go only with --to html");
  const auto report = open_report(options.inputs);
  ProgressLine progress;
  options.on_progress = [&] { progress.update_elapsed(); };
  formats::export_report(*report, options);
  progress.stop();
  print_warnings(report->warnings());
  return 0;
}

}  // namespace

Action declare_export(Arguments& arguments) {
  const auto options = std::make_shared<formats::ExportOptions>();
  arguments.positionals("FILE", options->inputs, "Reports, other profilers' files or folders of them, read as one run");
  arguments.option("--to", "FORMAT", options->format, listed(formats::export_formats(), "or"));
  arguments.suggest(formats::export_formats());
  arguments.option("-o,--output", "OUT", options->output,
                   "The file, or for parquet, otf2 and the ranks of chrome the folder, to write");
  arguments.option("--schema", "NAME", options->schema,
                   "For sqlite: warpglass, the tables of `query` (the default); or nsys, those of Nsight Systems");
  arguments.suggest({"warpglass", "nsys"});
  arguments.flag("-f,--force", options->force, "Replace an existing file, or an earlier export's folder");
  const auto viewer = std::make_shared<ViewerFlags>();
  viewer->declare(arguments);
  const auto job = std::make_shared<JobChoice>();
  job->declare(arguments);
  arguments.footer(
      "Examples:\n"
      "  warpglass export run.wgr --to html -o run.html\n"
      "  warpglass export run.wgr --to perfetto -o run.pftrace\n"
      "  warpglass export run.wgr --to chrome -o traces/          # a file for each rank\n"
      "  warpglass export run.wgr --to sqlite --schema nsys -o run.sqlite\n"
      "  warpglass export trace.json.gz --to wgr -o run.wgr");
  return [options, viewer, job] { return run_export(*options, *viewer, *job); };
}

}  // namespace warpglass::cli
