// Files over a pipe, so that a server needs no tar, scp or sftp. After a greeting, each is a line with its size and
// name, its bytes, and a line with their hash.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace warpglass::record {

// What a login script prints comes before this line.
constexpr std::string_view kGreeting = "warpglass-answers";

// All throw Error.
void send_line(int stream, std::string_view line);
void send_file(int stream, const std::string& path, const std::string& name);
void send_end(int stream);

uint64_t hash_of_file(const std::string& path, uint64_t seed);

class StreamReader {
 public:
  explicit StreamReader(int stream) : stream_(stream) {}

  void skip_to_greeting();
  std::string line();

  // Its name, or nothing after the last.
  std::optional<std::string> next_file();
  // Empty at the file's end, if it has come whole.
  std::string next_block();

 private:
  void fill();

  const int stream_;
  std::string buffer_;
  uint64_t left_ = 0;
  uint64_t hash_ = 0;
};

}  // namespace warpglass::record
