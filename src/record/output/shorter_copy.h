// Reports lose their oldest data by being copied without it, so that there is a whole one at every moment.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "base/file.h"
#include "report/trimmer.h"

namespace warpglass::record {

constexpr std::string_view kShorterCopyEnding = ".shorter";
inline std::string shorter_copy_path(const std::string& path) { return path + std::string(kShorterCopyEnding); }

// These read the descriptor for as long as they are used. They throw std::system_error.
report::StoredBytes bytes_of(const Descriptor& file, uint64_t size);

// A file beside the report at `path`, which is removed unless it takes that one's place. Throws std::system_error.
class ShorterCopy {
 public:
  // Calls `on_progress` with each frame, which may throw to give up.
  ShorterCopy(std::string path, const report::Trimmer& source, int64_t time, const std::function<void()>& on_progress);
  ShorterCopy(const ShorterCopy&) = delete;
  ShorterCopy& operator=(const ShorterCopy&) = delete;

  uint64_t size() const { return size_; }
  int64_t cut() const { return cut_; }  // kNull if nothing is missing

  void append(std::string_view bytes);
  // Returns the file, open for more.
  Descriptor replace_report();

 private:
  struct Name {
    std::string path;
    ~Name();
  };

  std::string report_;
  Name name_;
  Descriptor file_;
  uint64_t size_ = 0;
  int64_t cut_ = report::kNull;
};

// Cuts the finished parts of one report at the same time: the latest at which any is cut already, or later if they are
// too large together. Throws std::exception.
void shorten_together(std::span<const std::string> paths, int64_t max_bytes);

}  // namespace warpglass::record
