// A folder in which `record` commands, on any hosts that see it, each write a part of one run. It needs no daemon, and
// no lock that works between hosts.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace warpglass::record {

class PartFolder {
 public:
  explicit PartFolder(std::string path) : path_(std::move(path)) {}

  // For as long as it lives, NAME.running says that more may come. It makes the folder. Throws Error.
  class Writer {
   public:
    Writer(const PartFolder& folder, const std::string& name);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer();

    // Without ".wgr".
    const std::string& path() const { return path_; }

   private:
    std::string path_;
    Descriptor marker_;
  };

  const std::string& path() const { return path_; }

  // Its reports, whole or not. With a name, only those of that writer.
  std::vector<std::string> parts(std::string_view name = {}) const;
  // A writer that was killed counts only if that was on another host, and the folder has changed lately.
  bool has_writers(std::string_view name = {}) const;

  // Makes one report at `target`, which it replaces, of `parts` from here and `others`, and removes those. If they are
  // too large to be rewritten quickly, it does as the next. Both throw, with nothing lost.
  void join(std::vector<std::string> parts, std::span<const std::string> others, const std::string& target,
            std::optional<int64_t> max_bytes) const;
  // The folder itself becomes that report.
  void move_to(std::span<const std::string> others, const std::string& target) const;

  // These remove nothing but what writers leave.
  void remove_parts(std::string_view name = {}) const;
  bool remove_if_empty() const;

 private:
  std::vector<std::string> files(std::string_view name, std::initializer_list<std::string_view> endings) const;
  bool changed_lately(std::string_view name) const;

  std::string path_;
};

}  // namespace warpglass::record
