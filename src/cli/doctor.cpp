#include <unistd.h>

#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/render/render.h"
#include "record/doctor/checks.h"
#include "record/doctor/gather.h"

namespace warpglass::cli {

namespace {

struct Options {
  std::string format = "text";
  std::string timeout = "60s";
};

// Not a table: a table would cut long lines, and a command must be whole to be pasted.
void write_text(const std::vector<doctor::Check>& checks, Output& output) {
  std::string& text = output.buffer();
  for (const auto& [name, verdict] : checks) {
    text += fmt::format("{:<9}{:<14}{}\n", status_name(verdict.status), name, printable(verdict.detail));
    std::istringstream fix(verdict.fix);
    for (std::string line; std::getline(fix, line);) text += fmt::format("{:<23}{}\n", "", printable(line));
  }
  text += doctor::can_record_cuda(checks) ? "\nCUDA programs can be recorded here.\n"
                                          : "\nCUDA programs cannot be recorded here; start with the first error.\n";
  output.flush();
}

void write_table(const std::vector<doctor::Check>& checks, Format format, Output& output) {
  analysis::ResultTable table({.name = "checks", .columns = {{"check"}, {"status"}, {"detail"}, {"fix"}}});
  for (const auto& [name, verdict] : checks) {
    table.add_row({name, status_name(verdict.status), verdict.detail,
                   verdict.fix.empty() ? analysis::Cell() : analysis::Cell(verdict.fix)});
  }
  const auto writer = table_writer(format, Tables::kOne, output);
  table.send_to(*writer);
  writer->finish();
}

int run(const Options& options) {
  const Format format = parse_format(options.format);
  const int64_t timeout_ns = parse_duration(options.timeout, "--timeout");
  if (timeout_ns == 0) throw Error("--timeout must be more than 0");
  const std::vector<doctor::Check> checks = doctor::judge(doctor::gather_facts(timeout_ns));

  Output output(STDOUT_FILENO);
  if (format == Format::kText) {
    write_text(checks, output);
  } else {
    write_table(checks, format, output);
  }
  return doctor::can_record_cuda(checks) ? 0 : kExitFailedCheck;
}

}  // namespace

Action declare_doctor(Arguments& arguments) {
  auto options = std::make_shared<Options>();
  format_option(arguments, options->format);
  arguments.option("--timeout", "TIME", options->timeout, "Call the driver hung after this long (default 60s)");
  arguments.footer("Changes nothing. The exit status is 0 if CUDA programs can be recorded here, and 1 if not.");
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
