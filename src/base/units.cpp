#include "base/units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/error.h"

namespace warpglass {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

std::string format_scaled(double value, std::span<const std::string_view> units) {
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  int decimals = 0;
  if (unit > 0 && std::abs(value) < 99.95) decimals = std::abs(value) < 9.995 ? 2 : 1;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

std::optional<int64_t> parse_scaled(std::string_view text, std::span<const Unit> units) {
  constexpr double kLargest = 1e18;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  std::string_view suffix = text.substr(end - text.data());
  if (suffix.starts_with(' ')) suffix.remove_prefix(1);
  for (const Unit& unit : units) {
    if (unit.name == suffix && value >= 0 && value * unit.scale <= kLargest) return std::llround(value * unit.scale);
  }
  return std::nullopt;
}

}  // namespace

std::string format_duration(double ns) {
  return format_scaled(ns, std::to_array<std::string_view>({"ns", "us", "ms", "s"}));
}

std::string format_bytes(double bytes) {
  return format_scaled(bytes, std::to_array<std::string_view>({"B", "kB", "MB", "GB", "TB"}));
}

std::string format_count(int64_t count) {
  std::string digits = std::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t at = digits.size(); at > sign + 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  const std::string number = count > INT64_MAX ? std::to_string(count) : format_count(static_cast<int64_t>(count));
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", number, one) : fmt::format("{} {}", number, many);
}

int64_t parse_duration(std::string_view text, std::string_view option) {
  static constexpr auto kUnits = std::to_array<Unit>({{"", 1e9},
                                                      {"ns", 1},
                                                      {"us", 1e3},
                                                      {"µs", 1e3},
                                                      {"ms", 1e6},
                                                      {"s", 1e9},
                                                      {"m", 6e10},
                                                      {"min", 6e10},
                                                      {"h", 3.6e12}});
  if (const auto ns = parse_scaled(text, kUnits)) return *ns;
  throw Error("{}: '{}' is not a time; write seconds, or a number with ns, us, ms, s, min or h", option, text);
}

int64_t parse_bytes(std::string_view text, std::string_view option) {
  static constexpr auto kUnits = std::to_array<Unit>({{"", 1},
                                                      {"B", 1},
                                                      {"kB", 1e3},
                                                      {"KB", 1e3},
                                                      {"K", 1e3},
                                                      {"MB", 1e6},
                                                      {"M", 1e6},
                                                      {"GB", 1e9},
                                                      {"G", 1e9},
                                                      {"TB", 1e12},
                                                      {"KiB", 0x1p10},
                                                      {"MiB", 0x1p20},
                                                      {"GiB", 0x1p30}});
  if (const auto bytes = parse_scaled(text, kUnits)) return *bytes;
  throw Error("{}: '{}' is not a size; write bytes, or a number with kB, MB, GB, MiB or GiB", option, text);
}

}  // namespace warpglass
