// `nsys stats` and `nsys export`.
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/fronts/nsys/nsys.h"
#include "cli/render/render.h"
#include "formats/export/export.h"

namespace warpglass::fronts::nsys {
namespace {

struct Request {
  StatsReport report;
  Style style;
  std::string file;  // empty for the console
};

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

const std::string& only_input(const CommandLine& line) {
  if (line.operands().size() != 1) throw Error("give one report; `warpglass export --to wgr` joins several");
  return line.operands()[0];
}

std::string base_of(const std::string& input) {
  return input.ends_with(".sqlite") ? input.substr(0, input.rfind('.')) : stem_of(input);
}

// The three lists go together by position, and the last entry of a shorter one stands for the rest.
std::vector<Request> requests_of(CommandLine& line, const std::string& input) {
  Words reports = split_lists(line.values("--report"));
  if (reports.empty()) reports = default_reports();
  const Words formats = split_lists(line.values("--format"));
  const Words outputs = split_lists(line.values("--output"));
  const std::string time_unit = line.value("--timeunit").value_or("ns");
  const auto entry = [](const Words& list, size_t i) { return list.empty() ? "" : list[std::min(i, list.size() - 1)]; };
  std::vector<Request> requests;
  for (size_t i = 0; i < std::max({reports.size(), formats.size(), outputs.size()}); ++i) {
    const std::string output = entry(outputs, i);
    const std::string format = entry(formats, i);
    if (output.starts_with('@')) throw Error("--output {} is refused: print to the console, and use a pipe", output);
    const bool to_console = output.empty() || output == "-";
    const char* usual_format = to_console ? "column" : "csv";
    Request request{StatsReport(entry(reports, i)),
                    {format.empty() || format == "." ? usual_format : format, time_unit}};
    if (!to_console) {
      request.file = fmt::format("{}_{}{}", output == "." ? base_of(input) : output, request.report.name(),
                                 request.style.ending());
    }
    requests.push_back(std::move(request));
  }
  return requests;
}

void write_report(const report::Report& report, const std::string& input, const Request& request, bool quiet,
                  Log& console) {
  const StatsTable table = request.report.read(report);
  bool any = false;
  if (request.file.empty()) {
    const std::string title = fmt::format("\n ** {} ({}):\n", request.report.title(), request.report.name());
    any = print_table(console, request.style, table, request.style.is_for_people() && !quiet ? title : "");
  } else {
    Log file(request.file);
    any = print_table(file, request.style, table, "");
    file.flush();
    if (any && !quiet) tell("wrote " + request.file);
  }
  const std::string skipped =
      fmt::format("SKIPPED: {} does not contain {} data.", printable(input), request.report.subject());
  if (!any && quiet) tell(skipped);
  if (!any && !quiet) console.line("{}", skipped);
  console.flush();
}

}  // namespace

void export_sqlite(const report::Report& report, const std::string& path, bool force) {
  formats::export_report(report, {"sqlite", "nsys", path, force});
}

void print_default_reports(const report::Report& report, const std::string& path) {
  Log console(STDOUT_FILENO);
  for (const std::string& name : default_reports())
    write_report(report, path, {StatsReport(name), {"column", "ns"}}, false, console);
}

int run_stats(const Words& words) {
  CommandLine line(kStats, words);
  if (line.answer_about_tool()) return 0;
  Log console(STDOUT_FILENO);
  if (line.has("--help-reports")) {
    list_reports(console);
    console.flush();
    return 0;
  }
  const std::string& input = only_input(line);
  const std::vector<Request> requests = requests_of(line, input);
  const bool quiet = line.has("--quiet");
  const bool overwrite = line.is_on("--force-overwrite");
  const bool force_export = line.is_on("--force-export");
  const std::string sqlite = line.value("--sqlite").value_or(force_export ? base_of(input) + ".sqlite" : "");
  line.warn_of_the_rest();

  const auto report = open_input(input);
  if (!sqlite.empty() && sqlite != input && (force_export || !exists(sqlite))) {
    spare_reports("--sqlite", sqlite);
    export_sqlite(*report, sqlite, true);
  }
  for (const Request& request : requests) {
    if (request.file.empty() || overwrite || !exists(request.file)) {
      write_report(*report, input, request, quiet, console);
    } else {
      tell(fmt::format("SKIPPED: {} exists; replace it with --force-overwrite true", request.file));
    }
  }
  cli::print_warnings(report->warnings());
  return 0;
}

int run_export(const Words& words) {
  CommandLine line(kExport, words);
  if (line.answer_about_tool()) return 0;
  const std::string& input = only_input(line);
  const std::string output = line.value("--output").value_or(base_of(input) + ".sqlite");
  const bool force = line.is_on("--force-overwrite");
  line.warn_of_the_rest();
  spare_reports("--output", output);
  formats::check_export({"sqlite", "nsys", output, force});
  const auto report = open_input(input);
  export_sqlite(*report, output, force);
  cli::print_warnings(report->warnings());
  return 0;
}

}  // namespace warpglass::fronts::nsys
