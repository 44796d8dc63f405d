#include "cli/record_source.h"

#include <unistd.h>

#include <filesystem>

#include "analysis/source/source.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/render/render.h"
#include "report/report.h"
#include "report/source_tables.h"

namespace warpglass::cli {
namespace {

// As when only a kernel that takes no time was sampled, which a warning says.
bool is_trivial(const analysis::ResultTable& lines) {
  constexpr double kLeastShare = 0.001;
  if (lines.size() == 0) return true;
  const analysis::Cell share = lines.at(0, "time_share");
  return std::holds_alternative<double>(share) && std::get<double>(share) < kLeastShare;
}

}  // namespace

void declare_source_flags(Arguments& arguments, record::SourceOptions& options) {
  arguments.flag("--source", options.enabled, "Sample where kernels spend their time, by source line and instruction");
  arguments.flag("--no-embed-source", options.leave_out_text, "With --source, leave source text out of the report");
  arguments.repeated("--source-root", "DIR", options.roots,
                     "With --source, where to look for source files that have moved; may be repeated");
}

void check_source_flags(const record::Options& options) {
  const record::SourceOptions& source = options.source;
  if (!source.enabled && source.leave_out_text) throw Error("--no-embed-source goes with --source");
  if (!source.enabled && !source.roots.empty()) throw Error("--source-root goes with --source");
  if (source.enabled && !options.sources.cuda) throw Error("--source needs cuda in --trace");
  check_source_roots(source.roots);
}

void print_source_summary(const report::Report& report) {
  constexpr size_t kRows = 5;
  constexpr size_t kWidthOffATerminal = 140;
  const auto result = analysis::source::analyse(report, {.views = {"lines"}, .top = kRows, .for_people = true});
  if (!result.has_samples && !report.frames(report::PcSampling::kTable).empty())
    tell("warning: no PC sample fell in a kernel: they ran too briefly, or not at all; run them for longer");
  if (!result.has_samples) return;
  Output output(STDERR_FILENO, Output::OnFailure::kIgnore);
  output.set_default_width(kWidthOffATerminal);
  const auto writer = text_writer(output);
  const analysis::ResultTable& lines = result.tables.front();
  if (!is_trivial(lines)) {
    writer->begin(lines.head());
    for (size_t row = 0; row < lines.size(); ++row) writer->row(lines.row(row));
    writer->end({});
    output.buffer() += '\n';
  }
  writer->finish();
  print_warnings(result.warnings);
  tell(fmt::format("see lines, stall reasons and instructions with `warpglass source {}`", shell_join(report.paths())));
}

void check_source_roots(const std::vector<std::string>& roots) {
  for (const std::string& root : roots) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(root, ignored))
      throw Error("--source-root: {} is not a folder; name one that holds the source files", root);
  }
}

}  // namespace warpglass::cli
