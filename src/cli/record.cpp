#include "cli/record.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/record_source.h"
#include "cli/render/progress.h"
#include "cli/summary.h"
#include "cli/viewer_reports.h"
#include "record/job/job.h"
#include "record/launch/signal_relay.h"
#include "record/remote/remote.h"

namespace warpglass::cli {
namespace {

// Nothing here may change the exit status, which is the program's.
void show(const record::Outcome& outcome, bool quiet) try {
  const std::vector<std::string>& paths = outcome.reports;
  std::error_code ignored;
  if (paths.empty() || std::filesystem::is_other(paths.front(), ignored)) return;
  const report::Report report(paths);
  if (quiet || outcome.is_one_rank) {
    for (const report::Warning& warning : report.warnings()) {
      const bool of_others = warning.code == "ranks_missing" || warning.code == "messages_unmatched";
      if (!outcome.is_one_rank || !of_others) tell("warning: " + warning.message);
    }
    if (!quiet) tell(fmt::format("wrote {}; give `warpglass stats` the files of all ranks together", paths.front()));
    return;
  }
  print_summary(report);
  print_source_summary(report);
  print_first_advice(report);
  double bytes = 0;
  for (const std::string& path : report.paths()) bytes += static_cast<double>(std::filesystem::file_size(path));
  if (paths.size() == 1) {
    tell(fmt::format("the report is {} ({}); see more with `warpglass stats {}`", paths.front(), format_bytes(bytes),
                     shell_join(paths)));
  } else {
    tell(fmt::format("the {} reports are {} to {} ({}); `warpglass stats` takes one or several", paths.size(),
                     paths.front(), paths.back(), format_bytes(bytes)));
  }
} catch (const std::exception& error) {
  tell(error.what());
}

}  // namespace

void present(const record::Outcome& outcome, const RecordRequest& request) {
  show(outcome, request.quiet);
  if (request.html && !outcome.left_to_another)
    write_html_beside(outcome.reports, request.options.force, request.quiet);
}

int end_as_program(const record::Outcome& outcome) {
  return outcome.signal != 0 ? record::die_of(outcome.signal) : outcome.exit_code;
}

// Whatever goes wrong, the rank must run: the rest of its job is waiting for it.
int run_record_rank(const std::vector<std::string>& words) {
  const record::RankOrders orders = record::read_rank_orders();
  if (words.size() < 2) throw Error("no program was given");
  const std::vector<std::string> command(words.begin() + 1, words.end());
  try {
    std::vector<std::string> all = orders.words;
    all.push_back(words.front());
    record::Options options = record_options(all);
    options.program_file = words.front();
    options.command = command;
    return end_as_program(record::record_rank(std::move(options), orders));
  } catch (const Error& error) {
    tell(fmt::format("a rank on another host runs unrecorded: {}", error.what()));
  }
  record::run_unrecorded(words.front(), command);
  return 126;
}

Action declare_record(Arguments& arguments) {
  return [read = declare_record_flags(arguments)] {
    const std::optional<RecordRequest> request = read();
    if (!request) return 0;
    ProgressLine line;
    const auto show_progress = [&](const record::Progress& progress) {
      if (!request->quiet) line.update_measured(progress.launches_measured, progress.classes_measured);
    };
    const record::Outcome outcome = request->host
                                        ? record::record_on_host(*request->host, request->options, request->words)
                                        : record::record_job(request->options, request->words, show_progress);
    line.stop();
    present(outcome, *request);
    return end_as_program(outcome);
  };
}

}  // namespace warpglass::cli
