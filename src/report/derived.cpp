#include "report/derived.h"

#include <array>

#include "base/hash.h"

namespace warpglass::report {

int64_t launch_class(const Kernels::Row& kernel) {
  const std::array shape = {kernel.grid_x,  kernel.grid_y,  kernel.grid_z,    kernel.block_x,
                            kernel.block_y, kernel.block_z, kernel.registers, kernel.shared_bytes};
  const uint64_t hash =
      hash_bytes({reinterpret_cast<const char*>(shape.data()), sizeof shape}, hash_bytes(kernel.name));
  return static_cast<int64_t>(hash >> 16);
}

void append_to_range_path(std::string& path, std::string_view name) {
  if (!path.empty()) path += '/';
  for (const char c : name) {
    if (c == '/' || c == '\\') path += '\\';
    path += c;
  }
}

std::vector<std::string> split_range_path(std::string_view path) {
  std::vector<std::string> names(path.empty() ? 0 : 1);
  for (size_t i = 0; i < path.size(); ++i) {
    if (path[i] == '/') {
      names.emplace_back();
      continue;
    }
    if (path[i] == '\\' && i + 1 < path.size()) ++i;
    names.back() += path[i];
  }
  return names;
}

}  // namespace warpglass::report
