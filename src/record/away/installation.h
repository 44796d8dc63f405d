// This Warpglass's own files, to be mounted in a container or copied to a server.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpglass::record {

constexpr const char* kProgramFile = "bin/warpglass";

struct Installation {
  std::filesystem::path root;
  // The files and folders under it that it needs to run, the program first. The root may hold much else.
  std::vector<std::string> parts;
  bool is_bundle = false;  // if so, it holds nothing else

  static Installation of_this_program();

  // Those of all parts, the program first.
  std::vector<std::string> files() const;
  // The oldest glibc that can load the program and its libraries, as in "2.28".
  std::string glibc_needed() const;
};

// Of versions such as "2.9" and "2.28".
bool is_older(const std::string& version, const std::string& other);

}  // namespace warpglass::record
