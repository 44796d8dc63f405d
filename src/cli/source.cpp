#include "analysis/source/source.h"

#include <unistd.h>

#include <charconv>

#include "base/error.h"
#include "base/words.h"
#include "cli/commands.h"
#include "cli/open_report.h"
#include "cli/record_source.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

constexpr size_t kDefaultRowsForPeople = 10;

struct Options {
  std::vector<std::string> files;  // and the name
  std::vector<std::string> views;
  std::vector<std::string> roots;
  std::string line;
  std::string format;
  std::optional<int64_t> top;
};

std::string take_name(std::vector<std::string>& words) {
  if (words.size() < 2 || is_file(words.back())) return "";
  std::string name = std::move(words.back());
  words.pop_back();
  return name;
}

void parse_line(std::string_view text, analysis::source::Request& request) {
  const size_t colon = text.rfind(':');
  const std::string_view number = text.substr(colon + 1);
  if (colon != std::string_view::npos) request.file = text.substr(0, colon);
  if (std::from_chars(number.begin(), number.end(), request.line).ptr != number.end() || request.line <= 0)
    throw Error("--line: '{}' is not a line; write 31, or kernels.cu:31", text);
}

int run(Options options) {
  const Format format = parse_format(options.format);
  if (options.top.value_or(0) < 0) throw Error("--top: {} is not a number of rows; 0 gives them all", *options.top);
  check_source_roots(options.roots);
  analysis::source::Request request{
      .name = take_name(options.files),
      .views = split_lists(options.views),
      .roots = options.roots,
      .top = static_cast<size_t>(options.top.value_or(format == Format::kText ? kDefaultRowsForPeople : 0)),
      .for_people = format == Format::kText};
  if (!options.line.empty()) parse_line(options.line, request);
  if (options.files.empty()) throw Error("no report was given; write `warpglass source FILE.wgr`");

  const auto report = open_report(options.files);
  const analysis::source::Result result = analysis::source::analyse(*report, request);
  std::vector<report::Warning> warnings = report->warnings();
  warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());
  if (!result.has_samples) {
    print_warnings(warnings);
    throw Error(
        "{} has no samples of GPU code; they need `warpglass record --source`, and kernels that run for some "
        "microseconds",
        options.files.front());
  }

  Output output(STDOUT_FILENO);
  const Tables tables = format == Format::kCsv && request.views.size() == 1 ? Tables::kOne : Tables::kSeveral;
  const auto writer = table_writer(format, tables, output);
  for (const analysis::ResultTable& table : result.tables) table.send_to(*writer);
  if (format == Format::kText) {
    mark_missing_data(warnings, output);
  } else if (tables == Tables::kSeveral) {
    warnings_table(warnings).send_to(*writer);
  }
  writer->finish();
  print_warnings(warnings);
  return 0;
}

std::string view_list() {
  std::string text = "Views:";
  for (const std::string_view name : analysis::source::view_names()) (text += ' ') += name;
  return text + "\nExample: warpglass source run.wgr matmul --view sass";
}

}  // namespace

Action declare_source(Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  arguments.positionals("FILE", options->files,
                        "Reports recorded with --source; then a kernel's name, a part of it or a regular expression");
  arguments.repeated("--view", "LIST", options->views,
                     "The tables to print; sass has source, PTX and SASS side by side");
  const std::vector<std::string_view> views = analysis::source::view_names();
  arguments.suggest({views.begin(), views.end()});
  arguments.option("--line", "[FILE:]N", options->line, "Only the code of this line, and what was inlined there");
  arguments.repeated("--source-root", "DIR", options->roots, "A folder to read source files from; may be repeated");
  arguments.option("--top", "N", options->top, "At most N rows in a ranking; 0 for all");
  format_option(arguments, options->format);
  arguments.footer(view_list());
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
