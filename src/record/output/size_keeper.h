#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "record/output/shorter_copy.h"

namespace warpglass::record {

// Writes a report and keeps it under a size. As it nears that, another thread makes a shorter copy while the writing
// goes on. The copy then takes the frames that came meanwhile, and the report's place.
class SizeKeeper {
 public:
  // `file` is open at `path`, and is replaced with it. `on_progress` is called from any thread during a copy.
  SizeKeeper(std::string path, Descriptor& file, uint64_t max_bytes, std::function<void()> on_progress);
  SizeKeeper(const SizeKeeper&) = delete;
  SizeKeeper& operator=(const SizeKeeper&) = delete;
  ~SizeKeeper() { abandon_copy(); }

  // Takes the file header, and then whole frames. Returns 0, or an errno.
  int write(std::string_view bytes, bool last);

 private:
  using Copy = std::unique_ptr<ShorterCopy>;

  void write_frames(std::string_view frames, bool last);
  std::string as_cut(std::string_view frames);
  void append(std::string_view bytes);
  Copy copy_of(const report::StoredBytes& bytes, bool shorten) const;
  void adopt(Copy copy, uint64_t copied_until);
  void abandon_copy();

  const std::string path_;
  Descriptor& file_;
  const uint64_t max_bytes_;
  const std::function<void()> on_progress_;
  uint64_t limit_ = max_bytes_;  // more, if too much cannot be dropped
  uint64_t size_ = 0;
  int64_t cut_ = report::kNull;
  int64_t end_ = report::kNull;  // of the recording
  bool lists_windows_ = false;
  bool has_late_rows_ = false;  // from before the cut

  std::atomic<bool> abandoned_ = false;
  uint64_t copying_until_ = 0;
  std::future<Copy> copying_;
};

}  // namespace warpglass::record
