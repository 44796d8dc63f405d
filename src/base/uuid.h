#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace warpglass {

// As nvidia-smi prints it.
std::string gpu_uuid_text(const std::array<uint8_t, 16>& bytes);

}  // namespace warpglass
