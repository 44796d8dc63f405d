#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace warpglass::testing {

// A temporary folder that is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() : root_(std::filesystem::temp_directory_path() / "warpglass-test-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  const std::string& root() const { return root_; }
  std::string path(const std::string& name) const { return root_ + '/' + name; }

  // Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const {
    std::filesystem::remove(path(name));  // truncating instead makes ext4 write the file out
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::string root_;
};

}  // namespace warpglass::testing
