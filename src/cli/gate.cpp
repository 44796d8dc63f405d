#include "analysis/compare/gate.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/open_report.h"
#include "cli/open_runs.h"
#include "cli/render/gate_results.h"
#include "cli/render/progress.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

namespace compare = analysis::compare;
using Status = compare::Check::Status;

struct Options {
  std::vector<std::string> words;
  std::vector<std::string> baselines;
  std::string junit;
  std::string format;
};

// It is emptied first, so that a CI server never finds an earlier result there. Only such a result is replaced.
class JunitFile {
 public:
  explicit JunitFile(std::string path) : path_(std::move(path)) {
    if (path_.empty()) return;
    const Descriptor old(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (const std::string first = old ? read_at(old.get(), 0, 1) : "";
        !first.empty() && first != "<" && !path_.starts_with("/dev/"))
      throw Error("--junit: {} exists and is not XML; choose another file", path_);
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file_) throw Error("--junit: cannot create {}: {}", path_, errno_text(errno));
  }

  void write(std::string_view xml) {
    const Descriptor file = std::move(file_);
    if (const int error = file ? write_all(file.get(), xml) : 0)
      throw Error("cannot write {}: {}", path_, errno_text(error));
  }

 private:
  std::string path_;
  Descriptor file_;
};

// The folder of earlier runs may hold this one already, which would vouch for itself.
void leave_out(const compare::Run& own, std::vector<compare::Run>& baseline) {
  const auto is_own = [&](const compare::Run& run) { return run.report->files()[0].run == own.report->files()[0].run; };
  if (!std::ranges::all_of(baseline, is_own)) std::erase_if(baseline, is_own);
}

int check(const Options& options, Format format, JunitFile& junit) {
  if (options.words.size() < 2) throw Error("give a report and then the rules: `warpglass gate FILE RULES.toml`");
  const metrics::Catalog catalog;
  const compare::Rules rules = compare::read_rules(options.words.back(), catalog);
  const std::span files(options.words.data(), options.words.size() - 1);
  const compare::Run own{files.size() == 1 ? files[0] : fmt::format("{} and {} more", files[0], files.size() - 1),
                         open_report(files)};

  std::vector<report::Warning> left_out;
  const bool from_rules = options.baselines.empty() && !rules.baseline.empty();
  std::vector<compare::Run> baseline =
      open_runs(from_rules ? std::vector{rules.baseline} : options.baselines, left_out);
  leave_out(own, baseline);

  ProgressLine progress;
  compare::GateOutcome outcome = compare::gate(own, baseline, rules, catalog,
                                               [&](uint64_t done, uint64_t total) { progress.update(done, total); });
  progress.stop();
  outcome.warnings.insert(outcome.warnings.end(), left_out.begin(), left_out.end());

  junit.write(junit_of(outcome));
  Output output(STDOUT_FILENO);
  if (format == Format::kText) {
    write_checks(outcome, output);
    output.flush();
  } else {
    const auto writer = table_writer(format, Tables::kSeveral, output);
    checks_table(outcome).send_to(*writer);
    warnings_table(outcome.warnings).send_to(*writer);
    writer->finish();
  }
  print_warnings(outcome.warnings);
  const auto error = std::ranges::find(outcome.checks, Status::kError, &compare::Check::status);
  if (error != outcome.checks.end()) throw Error("{}: {}", error->rule->place, error->reason);
  return outcome.count(Status::kFailed) > 0 ? kExitFailedCheck : 0;
}

int run(const Options& options) {
  const Format format = parse_format(options.format);
  JunitFile junit(options.junit);
  try {
    return check(options, format, junit);
  } catch (const std::exception& error) {
    junit.write(junit_of_error(error.what()));
    throw;
  }
}

}  // namespace

Action declare_gate(Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  arguments.positionals("FILE", options->words, "Reports, which together are one run; then the RULES, in TOML");
  arguments.repeated("--baseline", "PATH", options->baselines,
                     "A report, or a folder of earlier runs, which sets the noise");
  arguments.option("--junit", "FILE", options->junit, "Also write the result as JUnit XML");
  format_option(arguments, options->format);
  arguments.footer(
      "A rule:\n  [[rule]]\n  kernel = \"saxpy\"       # or range, gpu_range, copy, memset or call\n"
      "  measure = \"mean\"       # or total, longest, count, or a counter\n"
      "  max_increase = \"5%\"    # or max = \"40us\", min or max_decrease\n"
      "The exit status is 0 if all limits hold, 1 if one does not, and 2 if one cannot be checked.");
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
