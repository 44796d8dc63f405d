#pragma once

#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace warpglass::check {

// A new temporary folder that only this user can enter, with a path short enough for a socket in it.
class PrivateFolder {
 public:
  PrivateFolder() {
    const char* chosen = std::getenv("TMPDIR");
    const std::string_view parent = chosen == nullptr ? "" : chosen;
    const bool is_plain =
        parent.starts_with('/') && parent.size() < 64 && parent.find_first_of(" :\"'$\\") == parent.npos;
    path_ = fmt::format("{}/warpglass-XXXXXX", is_plain ? parent : "/tmp");
    if (mkdtemp(path_.data()) == nullptr)
      throw Error("cannot create {}: {}; set TMPDIR to a folder that you can write", path_, errno_text(errno));
  }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace warpglass::check
