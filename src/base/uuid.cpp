#include "base/uuid.h"

#include <fmt/core.h>

namespace warpglass {

std::string gpu_uuid_text(const std::array<uint8_t, 16>& bytes) {
  std::string text = "GPU";
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", bytes[i]);
  }
  return text;
}

}  // namespace warpglass
