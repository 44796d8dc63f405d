#pragma once

#include <cstddef>
#include <string>

namespace warpglass::cli {

// Buffered text on its way to a file descriptor.
class Output {
 public:
  explicit Output(int fd);

  // Append to this, and call flush_if_full() now and then.
  std::string& buffer() { return buffer_; }
  void flush_if_full() {
    if (buffer_.size() >= kFullBytes) flush();
  }
  // Throws Error if the write fails. If the reader has gone, the program ends as SIGPIPE would end it.
  void flush();

  bool is_terminal() const { return terminal_; }
  bool has_colour() const;
  // The characters in a line: $COLUMNS, or the terminal's width; 0 if nothing limits it.
  size_t width() const;

 private:
  static constexpr size_t kFullBytes = size_t{64} << 10;

  int fd_;
  bool terminal_;
  std::string buffer_;
};

}  // namespace warpglass::cli
