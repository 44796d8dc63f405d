// Compression of integer and byte arrays.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/format.h"

namespace warpglass::report {

enum class Effort { kLow, kHigh };

// Appends a blob: the bytes compressed with zstd, or as they are where that is no larger.
void pack_bytes(std::string_view bytes, std::string& out, Effort effort = Effort::kLow);
void unpack_bytes(ByteReader& in, std::span<char> bytes);

// Appends the integers as byte planes, each a blob of its own, since each has its own statistics.
void pack_integers(std::span<const int64_t> values, std::string& out);
void unpack_integers(ByteReader& in, std::span<int64_t> values);

}  // namespace warpglass::report
