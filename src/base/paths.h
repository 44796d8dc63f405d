#pragma once

#include <filesystem>
#include <string>

namespace warpglass {

// Objects that were compiled in different folders spell one header differently. Behind a link, `..` must stay.
inline std::string without_detours(const std::filesystem::path& path) {
  const std::filesystem::path normal = path.lexically_normal();
  std::error_code ignored;
  const bool same = path.is_absolute() && (!exists(path, ignored) || equivalent(path, normal, ignored));
  return same ? normal : path;
}

}  // namespace warpglass
