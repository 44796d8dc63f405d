// The names of the files that the other tools write and read, and where their text goes.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "cli/render/output.h"

namespace warpglass::report {
class Report;
}

namespace warpglass::fronts {

// Without ".wgr", or the ending of another tool's report.
std::string stem_of(const std::string& name);

// A script that wrote NAME reads NAME.nsys-rep or the like: that stands for NAME.wgr, unless it exists and is newer.
std::string input_meant(const std::string& name);
std::shared_ptr<const report::Report> open_input(const std::string& name);

// Throws Error if `path`, which `flag` gives for something else, is a report or is named as one.
void spare_reports(std::string_view flag, const std::string& path);

// `pattern` with %h, %p, %q{VAR} and %% filled in, and %i for the first free number. Throws Error.
std::string expanded(const std::string& pattern, int64_t pid);

// Text on its way to a standard stream or to a file.
class Log {
 public:
  explicit Log(int fd) : fd_(fd), output_(fd) {}
  // Replaces the file. Throws Error.
  explicit Log(const std::string& path);

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    (output_.buffer() += fmt::format(format, std::forward<Args>(args)...)) += '\n';
    output_.flush_if_full();
  }
  // As a line with `tag` before it; and on standard error too, unless that is the same file.
  void warning(std::string_view tag, std::string_view message);
  void flush() { output_.flush(); }

  // A CSV field of users' text.
  std::string field(std::string_view text, bool always_quoted = true) const;

 private:
  Descriptor file_;
  int fd_;
  cli::Output output_;
};

// What --log-file says. Throws Error at once if it could not be written.
class LogChoice {
 public:
  LogChoice(const std::optional<std::string>& pattern, int usual_fd);
  // Throws Error if the log would replace `input`, or a file that `report` was read from.
  void spare_input(const std::string& input, const report::Report& report) const;
  Log open(int64_t pid) const;

 private:
  std::string pattern_;  // empty for `fd_`
  int fd_;
};

}  // namespace warpglass::fronts
