#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace warpglass::record {

// A `record` holds a lock on its partial file. Where locks do not work, only -f removes one.
bool is_being_written(const std::string& path);

// Both throw Error.
[[noreturn]] void refuse_unwritable(const std::string& path, int error);
[[noreturn]] void refuse_taken_name(const std::string& path, bool force);

// A report on its way to disk. A thread of its own does the writing, so a stalled disk holds up nobody. The file is
// PATH.partial until it is finished: that name claims PATH, and keeps an older report there intact meanwhile.
class OutputFile {
 public:
  // Nothing if the name is taken and may not be replaced. Throws Error if the file cannot be created.
  static std::optional<OutputFile> create(const std::string& path, bool replace, std::optional<int64_t> max_bytes);

  // Takes the file header, and then whole frames. False if too much is waiting for the disk already; `essential` bytes
  // are always taken.
  bool append(std::string bytes, bool essential);

  // The errno of a write that has failed, after which nothing more is written; or 0.
  int write_error() const;

  // The file ends with what `ending` gives. That is called on the file's own thread, and so may take its time.
  void finish(std::function<std::string()> ending);
  // Removes a file to which nothing was appended.
  void discard();

  struct Result {
    std::string path;     // where the file is
    std::string problem;  // empty if it is whole and in place
  };
  // After finish(): nothing yet while the disk is still making progress.
  std::optional<Result> result() const;

 private:
  struct Shared;
  explicit OutputFile(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

  std::shared_ptr<Shared> shared_;  // with the thread, which may never return
};

}  // namespace warpglass::record
