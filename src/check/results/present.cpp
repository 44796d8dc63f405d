#include "check/results/present.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "check/results/render.h"
#include "check/results/wording.h"
#include "report/check_tables.h"
#include "report/report.h"

namespace warpglass::check {
namespace {

namespace fs = std::filesystem;
using Format = PresentOptions::Format;

constexpr int kExitFinding = 1;
constexpr int kExitUnwritten = 2;
constexpr int kExitSignalBase = 128;

Format parse_format(const std::string& name) {
  if (name.empty() || name == "text") return Format::kText;
  if (name == "json") return Format::kJson;
  if (name == "sarif") return Format::kSarif;
  throw Error("--format: '{}' is no format of check; write text, json or sarif", name);
}

// These are written to as they are: opening them anew would overwrite what the program has printed.
std::optional<int> standard_stream(const std::string& log) {
  if (log.empty() || log == "/dev/stderr") return STDERR_FILENO;
  if (log == "-" || log == "/dev/stdout") return STDOUT_FILENO;
  return std::nullopt;
}

bool has_colour(int fd) {
  const auto variable = [](const char* name) { return std::string_view(std::getenv(name) ? std::getenv(name) : ""); };
  return isatty(fd) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

bool has_content(const std::string& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && !fs::is_empty(path, error);
}

bool is_earlier_log(const std::string& path) {
  const std::string start = read_at(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).get(), 0, 256);
  return start.starts_with(kTextStart) ||
         (start.starts_with("{\"version\": ") && start.find("\"command\": [") != std::string::npos) ||
         (start.starts_with("{\"$schema\": ") && start.find("sarif") != std::string::npos);
}

bool is_earlier_report(const std::string& path) {
  try {
    return !report::Report(std::span(&path, 1)).frames(report::Checks::kTable).empty();
  } catch (const Error&) {
    return false;
  }
}

// Changes nothing. A pipe is not opened, since its reader would take that for the end.
void check_writable(const std::string& path, std::string_view option, bool (*is_earlier)(const std::string&)) {
  if (has_content(path) && !is_earlier(path))
    throw Error("{}: {} exists and is not from an earlier check; remove it, or choose another file", option, path);
  std::error_code error;
  if (fs::is_other(path, error) && access(path.c_str(), W_OK) == 0) return;
  const bool existed = fs::exists(fs::symlink_status(path, error));
  if (!Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)))
    throw Error("{}: cannot write {}: {}; choose another place", option, path, errno_text(errno));
  if (!existed) unlink(path.c_str());
}

std::string report_path(const std::string& name) {
  std::error_code error;
  if (name.empty() || name.ends_with(".wgr") || fs::is_other(name, error)) return name;
  const fs::path file = fs::path(name).filename();
  if (file.empty() || file == "." || file == "..")
    throw Error("-o: '{}' has no file name; give one, as in {}", name, (fs::path(name) / "check").string());
  return name + ".wgr";
}

void write_log(const Outcome& outcome, const PresentOptions& options) {
  const std::optional<int> stream = standard_stream(options.log);
  const std::string text = options.format == Format::kJson    ? to_json(outcome)
                           : options.format == Format::kSarif ? to_sarif(outcome)
                                                              : to_text(outcome, stream && has_colour(*stream));
  const Descriptor file(stream ? dup(*stream)
                               : open(options.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (const int error = file ? write_all(file.get(), text) : errno) {
    if (stream != STDERR_FILENO) write_all(STDERR_FILENO, to_text(outcome));
    throw Error("cannot write the results to {}: {}", options.log.empty() ? "standard error" : options.log,
                errno_text(error));
  }
  if (!stream) tell(fmt::format("{} The results are in {}", verdict(outcome), options.log));
}

}  // namespace

PresentOptions validate(const PresentFlags& flags) {
  PresentOptions options{parse_format(flags.format), flags.log, report_path(flags.report), {}, flags.leaks};
  if (!flags.suppress.empty()) options.rules = read_suppressions(flags.suppress);
  const bool has_log = !standard_stream(options.log);
  if (has_log) check_writable(options.log, "--log", is_earlier_log);
  if (!options.report.empty()) check_writable(options.report, "-o", is_earlier_report);
  std::error_code error;
  const auto real = [&](const std::string& path) { return fs::weakly_canonical(fs::absolute(path, error), error); };
  if (has_log && !options.report.empty() && real(options.log) == real(options.report) &&
      !fs::is_other(options.log, error)) {
    throw Error("--log and -o both name {}; give each a file", options.log);
  }
  if (has_log && has_content(options.log)) fs::resize_file(options.log, 0, error);
  if (has_content(options.report)) fs::resize_file(options.report, 0, error);
  return options;
}

int present(Results results, const PresentOptions& options) {
  const Outcome outcome = outcome_of(std::move(results), options.rules, options.leaks);
  bool is_written = true;
  const auto attempt = [&](auto write) {
    try {
      write();
    } catch (const Error& error) {
      tell(error.what());
      is_written = false;
    }
  };
  attempt([&] { write_log(outcome, options); });
  if (!options.report.empty()) attempt([&] { write_report(outcome, options.report); });
  if (!outcome.findings.empty()) return kExitFinding;
  if (!is_written) return kExitUnwritten;
  return outcome.run.signal ? kExitSignalBase + *outcome.run.signal : outcome.run.exit_code.value_or(0);
}

}  // namespace warpglass::check
