#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass {

constexpr int64_t kMicrosecond = 1000;
constexpr int64_t kMillisecond = 1000 * kMicrosecond;
constexpr int64_t kSecond = 1000 * kMillisecond;

// Three significant digits and a unit: "1.23 ms", "45.6 MB". Sizes are decimal.
std::string format_duration(double ns);
std::string format_bytes(double bytes);

// With thousands separators: "55,772".
std::string format_count(int64_t count);

// "1 launch", "2,000 launches". Without `many`, the plural adds an s.
std::string counted(uint64_t count, std::string_view one, std::string_view many = {});

// "250ms", "1.5s", "2min"; a bare number is seconds. Throws an Error that names `option`.
int64_t parse_duration(std::string_view text, std::string_view option);

// "500MB", "2GiB"; a bare number is bytes. Throws an Error that names `option`.
int64_t parse_bytes(std::string_view text, std::string_view option);

}  // namespace warpglass
