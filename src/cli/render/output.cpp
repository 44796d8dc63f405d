#include "cli/render/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"

namespace warpglass::cli {
namespace {

constexpr size_t kNarrowest = 40;
constexpr size_t kUnknownTerminalWidth = 100;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables meanwhile
  return value == nullptr ? "" : value;
}

}  // namespace

Output::Output(int fd, OnFailure on_failure) : fd_(fd), on_failure_(on_failure), terminal_(isatty(fd) == 1) {}

void Output::flush() {
  const int error = write_all(fd_, buffer_);
  buffer_.clear();
  if (on_failure_ == OnFailure::kIgnore) return;
  if (error == EPIPE) std::_Exit(128 + SIGPIPE);
  if (error != 0) throw Error("cannot write the output: {}", errno_text(error));
}

bool Output::has_colour() const {
  return terminal_ && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

size_t Output::width() const {
  const std::string_view text = environment("COLUMNS");
  size_t columns = 0;
  std::from_chars(text.data(), text.data() + text.size(), columns);
  if (columns == 0 && terminal_) {
    winsize size{};
    columns = ioctl(fd_, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUnknownTerminalWidth;
  }
  return columns == 0 ? default_width_ : std::max(columns, kNarrowest);
}

}  // namespace warpglass::cli
