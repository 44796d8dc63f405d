#include "analysis/sql/query.h"

#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/job_choice.h"
#include "cli/open_report.h"
#include "cli/render/progress.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

struct QueryOptions {
  std::vector<std::string> words;  // the files, then the SQL
  std::string format;
  JobChoice job;
};

std::string read_standard_input() {
  std::string text;
  std::getline(std::cin, text, '\0');
  if (!std::cin.eof()) throw Error("standard input is not text: with -, give the SQL there and the report by its path");
  return text;
}

std::string statement_of(const std::vector<std::string>& words) {
  if (words.size() >= 2 && words.back() == "-") return read_standard_input();
  std::error_code too_long_for_a_path;
  if (words.size() < 2 || std::filesystem::exists(words.back(), too_long_for_a_path)) {
    throw Error("give a report and then the SQL, as in: warpglass query run.wgr 'SELECT count(*) FROM kernels'");
  }
  return words.back();
}

int run_query(const QueryOptions& options) {
  const Format format = parse_format(options.format);
  const std::string statement = statement_of(options.words);
  const auto report = open_report(options.job.narrow(std::span(options.words).first(options.words.size() - 1)));
  Output output(STDOUT_FILENO);
  const auto writer = table_writer(format, Tables::kOne, output);
  ProgressLine progress;
  AfterProgress sink(progress, *writer);
  analysis::sql::run_query(*report, statement, sink, {}, [&] { progress.update_elapsed(); });
  progress.stop();
  writer->finish();
  print_warnings(report->warnings());
  return 0;
}

}  // namespace

Action declare_query(Arguments& arguments) {
  const auto options = std::make_shared<QueryOptions>();
  arguments.positionals("FILE_AND_SQL", options->words,
                        "Reports or folders of them, read as one run; then one SQLite SELECT, in quotes, or - to read "
                        "it from standard input");
  format_option(arguments, options->format);
  options->job.declare(arguments);
  arguments.footer("Tables: " + analysis::sql::table_names() +
                   "\nTimes are nanoseconds from the run's start. median(X), percentile(X, P) and stddev(X) are added,"
                   "\nand X REGEXP PATTERN."
                   "\n\nExamples:\n"
                   "  warpglass query run.wgr 'PRAGMA table_info(kernels)'\n"
                   "  warpglass query run.wgr 'SELECT name, sum(end_ns - start_ns) AS ns FROM kernels GROUP BY name'");
  return [options] { return run_query(*options); };
}

}  // namespace warpglass::cli
