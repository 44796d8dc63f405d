#include "cli/viewer_reports.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "cli/job_choice.h"
#include "cli/open_report.h"
#include "cli/open_runs.h"
#include "cli/record_source.h"
#include "cli/render/progress.h"
#include "cli/render/render.h"
#include "serve/html_export.h"
#include "serve/page_text.h"

namespace warpglass::cli {
namespace {

using analysis::compare::Run;

std::vector<Run> runs_in(std::span<const std::string> paths, bool one_run) {
  if (one_run) {
    const size_t more = paths.size() - 1;
    return {{more == 0 ? paths[0] : paths[0] + " and " + std::to_string(more) + " more", open_report(paths)}};
  }
  std::vector<report::Warning> warnings;
  std::vector<Run> runs = open_runs(paths, warnings);
  print_warnings(warnings);
  // The first is the baseline, whichever is older.
  std::ranges::stable_sort(runs, {}, [&](const Run& run) {
    if (const auto named = std::ranges::find(paths, run.label); named != paths.end()) return named;
    return std::ranges::find_if(paths, [&](const std::string& path) { return run.label.starts_with(path); });
  });
  return runs;
}

// The folders that all share tell nothing, and would go wherever an export is mailed.
void drop_common_folders(std::vector<Run>& runs) {
  for (Run& run : runs) {
    while (run.label.size() > 1 && run.label.ends_with('/')) run.label.pop_back();
  }
  std::string common = runs[0].label;
  for (const Run& run : runs) common.erase(std::ranges::mismatch(common, run.label).in1, common.end());
  for (Run& run : runs) run.label.erase(0, common.rfind('/') + 1);
}

serve::OpenReports opened(std::vector<Run> runs) {
  name_chosen_jobs(runs);
  drop_common_folders(runs);
  serve::OpenReports reports;
  for (const Run& run : runs) reports.push_back(std::make_unique<serve::OpenReport>(run.label, run.report));
  return reports;
}

serve::OpenReports open_checked(std::span<const std::string> paths, const ViewerFlags& flags) {
  check_viewer();
  check_source_roots(flags.source_roots);
  return opened(runs_in(paths, flags.one_run));
}

void print_warnings_of(const serve::OpenReports& reports) {
  for (const auto& open : reports) print_warnings(open->report().warnings());
}

void write_html(const serve::OpenReports& reports, formats::ExportOptions options, const ViewerFlags& flags) {
  for (const auto& open : reports) {
    for (std::string& path : open->report().paths()) options.inputs.push_back(std::move(path));
  }
  ProgressLine progress;
  options.on_progress = [&] { progress.update_elapsed(); };
  options.make_html = [&](const std::function<void()>& tick) {
    return html_export(reports, {flags.source_roots}, tick);
  };
  formats::export_report(reports[0]->report(), options);
}

}  // namespace

void ViewerFlags::declare(Arguments& arguments) {
  arguments.flag("--one-run", one_run, "For the viewer: all files are parts of one run, though they do not say so");
  arguments.repeated("--source-root", "DIR", source_roots,
                     "For the viewer: a folder to read source files from; may be repeated");
}

void check_viewer() { serve::page_text(); }

serve::OpenReports open_for_viewer(std::span<const std::string> paths, const ViewerFlags& flags) {
  serve::OpenReports reports = open_checked(paths, flags);
  print_warnings_of(reports);
  return reports;
}

void export_html(const formats::ExportOptions& options, const ViewerFlags& flags) {
  const serve::OpenReports reports = open_checked(options.inputs, flags);
  write_html(reports, options, flags);
  print_warnings_of(reports);
}

void write_html_beside(const std::vector<std::string>& reports, bool force, bool quiet) try {
  if (reports.empty() || std::filesystem::is_other(reports[0])) {
    tell("--html: there is no report file to show");
    return;
  }
  const std::string output = std::filesystem::path(reports[0]).replace_extension(".html");
  write_html(opened(runs_in(reports, true)), {.format = "html", .output = output, .force = force}, {});
  if (!quiet) tell("open " + output + " in any browser");
} catch (const std::exception& error) {
  tell(std::string("--html: ") + error.what());
}

}  // namespace warpglass::cli
