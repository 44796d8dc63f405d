// In a container or on a server, the far side, `warpglass kFarCommand record` writes into a folder that is that run's
// alone. The near side, where the user typed the command, takes the reports from there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "record/record.h"

namespace warpglass::record {

constexpr const char* kFarCommand = "far-side";

// What follows the program's path, to record there. `words` are the options of `record`.
std::vector<std::string> far_record_words(const std::string& folder, const std::vector<std::string>& words,
                                          const std::vector<std::string>& command);

class RunFolder {
 public:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}
  const std::filesystem::path& path() const { return path_; }

  // The far side. As record_job(), but into this folder. If that cannot be written, the program runs unrecorded.
  Outcome record(Options options, const std::vector<std::string>& words) const;
  // Passes a signal on to that `record`, which may be only about to start.
  void signal(int number) const;

  bool has_started() const;
  bool is_running() const;
  // How the program ended, if `record` lived to see it: only the exit code and the signal.
  std::optional<Outcome> ending() const;
  // In the order of their windows. An unfinished one is being written, or was when `record` was killed.
  std::vector<std::filesystem::path> reports(bool with_unfinished) const;

 private:
  std::filesystem::path path_;
};

// An ending as two numbers.
std::string ending_text(const Outcome& outcome);
std::optional<Outcome> parse_ending(const std::string& text);

}  // namespace warpglass::record
