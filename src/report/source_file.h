// Finding and reading the source files that GPU code names, and telling whether they are the ones compiled.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/schema.h"

namespace warpglass::report {

// What a compiler notes of a file. Either is kNull where it did not.
struct FileStamp {
  int64_t bytes = kNull;
  int64_t unix_ns = kNull;  // whole seconds

  bool operator==(const FileStamp&) const = default;
};

struct SourceFile {
  std::string path;
  std::string bytes;
  int64_t unix_ns;

  // `source_files.state` and `source_files.hash`.
  std::string_view state(const FileStamp& compiled) const;
  int64_t hash() const;

  bool is_utf8() const;
  // As UTF-8, without a byte-order mark or line ends.
  std::vector<std::string> lines() const;
};

// Nothing unless it is a regular file of at most 16 MiB.
std::optional<SourceFile> read_source_file(const std::string& path);

// Tries ever shorter tails of `path` below each root, and prefers a file of the size compiled. `path` may be anybody's
// text: whatever `..` or links it leads through, no file outside the roots is opened.
std::optional<SourceFile> find_source_file(std::string_view path, const FileStamp& compiled,
                                           std::span<const std::string> roots);

}  // namespace warpglass::report
