#pragma once

#include <cstdint>
#include <string_view>

namespace warpglass {

// XXH3. Reports store its values, so it must never change.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

}  // namespace warpglass
