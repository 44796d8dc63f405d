#include "cli/fronts/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/csv_text.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/open_report.h"
#include "cli/render/plain_values.h"
#include "record/output/output_name.h"
#include "report/counter_tables.h"
#include "report/format.h"
#include "report/import_tables.h"

namespace warpglass::fronts {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOurs = ".wgr";

bool is_there(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_same_file(int one, int other) {
  struct stat first{};
  struct stat second{};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool holds_report(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(report::kFileMagic.size(), '\0');
  return file && ::read(file.get(), start.data(), start.size()) > 0 && start == report::kFileMagic;
}

}  // namespace

void spare_reports(std::string_view flag, const std::string& path) {
  if (holds_report(path)) throw Error("{}: {} is a report, and would be lost; name another file", flag, path);
  if (path.ends_with(kOurs)) throw Error("{}: {} is a name for a report; give it another ending", flag, path);
}

std::string stem_of(const std::string& name) {
  for (const std::string_view ending :
       {".wgr", ".nsys-rep", ".qdrep", ".ncu-rep", ".nsight-cuprof-report", ".nvvp", ".nvprof"}) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return name;
}

std::string input_meant(const std::string& name) {
  const std::string ours = stem_of(name) += kOurs;
  std::error_code ignored;
  if (!is_there(ours)) return name;
  const bool is_newer =
      fs::is_regular_file(name, ignored) && fs::last_write_time(name, ignored) > fs::last_write_time(ours, ignored);
  return is_newer ? name : ours;
}

std::shared_ptr<const report::Report> open_input(const std::string& name) {
  const std::string path = input_meant(name);
  if (path != name && is_there(name)) tell(fmt::format("reading {}, which is newer than {}", path, name));
  auto report = cli::open_report({&path, 1});
  if (!report->frames(report::KernelMetrics::kTable).empty() && report->frames(report::LaunchMetrics::kTable).empty())
    throw Error("{} has only averages, and no launches to list; see `warpglass stats` and `warpglass kernel`", path);
  return report;
}

std::string expanded(const std::string& pattern, int64_t pid) {
  const record::OutputName name(pattern + std::string(kOurs), pid);
  for (int64_t number = 1;; ++number) {
    std::string path = name.path(number);
    if (path.ends_with(kOurs)) path.resize(path.size() - kOurs.size());
    if (!name.numbered() || !is_there(path)) return path;
  }
}

Log::Log(const std::string& path)
    : file_(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)),
      fd_(file_ ? file_.get() : throw Error("cannot write {}: {}", path, errno_text(errno))),
      output_(fd_) {}

void Log::warning(std::string_view tag, std::string_view message) {
  line("{}{}", tag, printable(message));
  if (!is_same_file(fd_, STDERR_FILENO)) tell(fmt::format("warning: {}", message));
}

std::string Log::field(std::string_view text, bool always_quoted) const {
  std::string out;
  append_csv_text(out, text, always_quoted, output_.is_terminal());
  return out;
}

LogChoice::LogChoice(const std::optional<std::string>& pattern, int usual_fd) : fd_(usual_fd) {
  if (!pattern) return;
  if (pattern == "%1" || pattern == "stdout" || pattern == "/dev/stdout") {
    fd_ = STDOUT_FILENO;
  } else if (pattern == "%2" || pattern == "stderr" || pattern == "/dev/stderr") {
    fd_ = STDERR_FILENO;
  } else {
    pattern_ = *pattern;
    fs::path path;
    try {
      path = expanded(pattern_, 0);
    } catch (const Error& error) {
      const std::string_view why = error.what();
      throw Error("--log-file{}", why.substr(why.find(':')));
    }
    spare_reports("--log-file", path);
    std::error_code ignored;
    const fs::path tested = is_there(path) ? path : path.parent_path() / ".";
    if (fs::is_directory(path, ignored)) throw Error("--log-file: {} is a folder; name a file", path.string());
    if (access(tested.c_str(), W_OK) != 0)
      throw Error("--log-file: cannot write {}: {}", path.string(), errno_text(errno));
  }
}

void LogChoice::spare_input(const std::string& input, const report::Report& report) const {
  if (pattern_.empty()) return;
  const std::string path = expanded(pattern_, getpid());
  std::error_code ignored;
  bool is_read = fs::equivalent(path, input, ignored);
  for (const report::Imports::Row& row : report.rows<report::Imports>())
    is_read |= fs::equivalent(path, row.file, ignored);
  if (is_read) throw Error("--log-file: {} is the input, and would be lost; name another file", path);
}

Log LogChoice::open(int64_t pid) const {
  try {
    if (pattern_.empty()) return Log(fd_);
    const std::string path = expanded(pattern_, pid);
    spare_reports("--log-file", path);  // a link may lead to the one just recorded
    return Log(path);
  } catch (const Error& error) {
    tell(fmt::format("{}; the log follows here", error.what()));
  }
  return Log(fd_);
}

}  // namespace warpglass::fronts
