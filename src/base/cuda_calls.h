#pragma once

#include <string_view>

namespace warpglass {

// Whether the CUDA function of this name, in the runtime or the driver, launches, copies or fills.
constexpr bool gives_gpu_work(std::string_view call) {
  const auto has = [&](std::string_view word) { return call.find(word) != std::string_view::npos; };
  return has("Launch") || has("Memcpy") || has("Memset");
}

}  // namespace warpglass
