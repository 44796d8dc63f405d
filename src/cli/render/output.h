#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace warpglass::cli {

// Buffered text on its way to a file descriptor.
class Output {
 public:
  enum class OnFailure : uint8_t { kStop, kIgnore };
  explicit Output(int fd, OnFailure on_failure = OnFailure::kStop);

  // Append to this, and call flush_if_full() now and then.
  std::string& buffer() { return buffer_; }
  void flush_if_full() {
    if (buffer_.size() >= kFullBytes) flush();
  }
  // With kStop a failed write throws Error, or if the reader has gone ends the program quietly, as SIGPIPE would.
  void flush();

  bool is_terminal() const { return terminal_; }
  bool has_colour() const;
  // The characters in a line: $COLUMNS, or the terminal's width, or else the default, which starts as 0 for no limit.
  size_t width() const;
  void set_default_width(size_t width) { default_width_ = width; }

 private:
  static constexpr size_t kFullBytes = size_t{64} << 10;

  int fd_;
  OnFailure on_failure_;
  bool terminal_;
  size_t default_width_ = 0;
  std::string buffer_;
};

}  // namespace warpglass::cli
