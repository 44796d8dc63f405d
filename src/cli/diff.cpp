#include "analysis/compare/diff.h"

#include <unistd.h>

#include <algorithm>

#include "analysis/compare/rules.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/open_runs.h"
#include "cli/render/diff_text.h"
#include "cli/render/progress.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

namespace compare = analysis::compare;

constexpr size_t kRowsForPeople = 10;

struct Options {
  std::vector<std::string> words;
  std::vector<std::string> pairs;
  std::vector<std::string> sections;
  std::string range;
  std::string threshold;
  std::string format;
  std::optional<int64_t> top;
  bool all = false;
};

using Paths = std::span<const std::string>;

std::pair<Paths, Paths> split_sides(Paths words) {
  const auto divider = std::ranges::find(words, "vs");
  if (divider == words.end() && words.size() == 2) return {words.first(1), words.last(1)};
  if (std::ranges::count(words, "vs") == 1 && divider != words.begin() && divider + 1 != words.end())
    return {Paths(words.begin(), divider), Paths(divider + 1, words.end())};
  throw Error(
      "give two sides, the baseline first: `warpglass diff OLD NEW`, each a report or a folder of runs, or "
      "`warpglass diff OLD.. vs NEW..`");
}

compare::DiffRequest parse_request(const Options& options, const metrics::Catalog& catalog) {
  compare::DiffRequest request{.sections = catalog.select(options.sections)};
  if (options.sections.empty()) request.sections = catalog.select(std::array{std::string("summary")});
  if (!options.threshold.empty()) request.threshold = compare::parse_percentage(options.threshold, "--threshold");
  for (const std::string& pair : options.pairs) {
    const size_t at = pair.find('=');
    if (at == std::string::npos || at == 0 || at + 1 == pair.size())
      throw Error("--match: '{}' is not two kernels; write OLD=NEW", pair);
    request.pairs.push_back({pair.substr(0, at), pair.substr(at + 1)});
  }
  return request;
}

std::vector<compare::Profile> read_side(std::span<const compare::Run> runs, const analysis::Pattern& range) {
  ProgressLine progress;
  std::vector<compare::Profile> profiles;
  for (const compare::Run& run : runs) {
    profiles.push_back(
        compare::read_profile(run, range, [&](uint64_t done, uint64_t total) { progress.update(done, total); }));
    if (!profiles.back().is_empty()) continue;
    if (range.empty())
      throw Error("{} holds no events to compare; `warpglass stats` shows what it does hold", run.label);
    throw Error("--range matches no range of {}; `warpglass stats --report ranges` lists them", run.label);
  }
  return profiles;
}

int run(const Options& options) {
  const Format format = parse_format(options.format);
  if (options.top.value_or(0) < 0) throw Error("--top: {} is not a number of rows; 0 gives them all", *options.top);
  auto top = static_cast<size_t>(options.top.value_or(format == Format::kText && !options.all ? kRowsForPeople : 0));
  if (top == 0) top = SIZE_MAX;
  const metrics::Catalog catalog;
  const compare::DiffRequest request = parse_request(options, catalog);
  const analysis::Pattern range(options.range, "--range");
  const auto [old_paths, new_paths] = split_sides(options.words);

  std::vector<report::Warning> warnings;
  const std::vector<compare::Run> before = open_runs(old_paths, warnings);
  const std::vector<compare::Run> after = open_runs(new_paths, warnings);
  const compare::Diff diff = compare::diff({read_side(before, range), read_side(after, range)}, catalog, request);
  warnings.insert(warnings.end(), diff.warnings.begin(), diff.warnings.end());

  Output output(STDOUT_FILENO);
  if (format == Format::kText) {
    write_diff(diff, {.top = top, .all = options.all, .is_of_a_range = !range.empty()}, output);
    mark_missing_data(warnings, output);
    output.flush();
  } else {
    const auto writer = table_writer(format, Tables::kSeveral, output);
    compare::write_tables(diff, top, *writer);
    warnings_table(warnings).send_to(*writer);
    writer->finish();
  }
  print_warnings(warnings);
  return 0;
}

}  // namespace

Action declare_diff(Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  arguments.positionals("RUNS", options->words, "OLD NEW, each a report or a folder of runs; or OLD.. vs NEW..");
  arguments.option("--range", "REGEX", options->range, "Only events inside a range with a matching name");
  arguments.repeated("--match", "OLD=NEW", options->pairs, "These two kernels are the same one, renamed");
  arguments.repeated("--section", "LIST", options->sections,
                     "Compare the counters of these sections (default: summary)");
  arguments.option("--threshold", "PERCENT", options->threshold, "Smaller changes are not significant (default: 1%)");
  arguments.flag("--all", options->all, "Show in text also what has not changed");
  arguments.option("--top", "N", options->top,
                   "At most N rows of each kind; 0 for all (default: 10 in text, else all)");
  format_option(arguments, options->format);
  arguments.footer("The exit status is 0 whatever has changed. `warpglass gate` passes or fails a run.");
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
