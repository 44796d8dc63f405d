#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace warpglass::exporter {

// A new file, compressed with gzip if its name ends in ".gz". Throws Error.
class FileSink {
 public:
  explicit FileSink(const std::filesystem::path& path);

  void write(std::string_view bytes);
  int64_t written() const { return written_; }
  void close();

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  int64_t written_ = 0;
};

}  // namespace warpglass::exporter
