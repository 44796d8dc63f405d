#include "collect/proc_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace warpglass::collect {

std::string read_proc_file(const std::string& path) {
  std::string content;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return content;
  std::array<char, 4096> block{};
  for (ssize_t got = 0; (got = read(file, block.data(), block.size())) > 0;) content.append(block.data(), got);
  close(file);
  return content;
}

bool is_last_thread() {
  // Opens nothing while the main thread lives, which could be closing descriptors or counting on their numbers.
  std::array<char, 1> target{};
  if (readlink("/proc/self/exe", target.data(), target.size()) >= 0) return false;
  const std::string status = read_proc_file("/proc/self/status");
  return status.find("State:\tZ") != std::string::npos && status.find("Threads:\t2\n") != std::string::npos;
}

}  // namespace warpglass::collect
