#include "cli/render/cell_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "cli/render/plain_values.h"

namespace warpglass::cli {
namespace {

using analysis::Unit;

constexpr std::string_view kEllipsis = "…";
constexpr std::string_view kTinyShare = "<0.1%";

std::string share_text(double share) {
  if (share > 0 && share < 0.0005) return std::string(kTinyShare);
  return fmt::format("{:.1f}%", 100 * share);
}

// Every digit before the point, and at least three in all.
std::string any_number_text(double number) {
  const double size = std::abs(number);
  if (size >= 1e18 || (size < 1e-3 && size > 0)) return fmt::format("{:.2e}", number);
  if (size >= 99.95 || number == std::round(number)) return format_count(std::llround(number));
  return fmt::format("{:#.3g}", number);
}

template <class Number>
std::string number_text(Number number, Unit unit) {
  const auto real = static_cast<double>(number);
  switch (unit) {
    case Unit::kCount:
      return std::is_integral_v<Number> ? format_count(static_cast<int64_t>(number)) : fmt::format("{:.1f}", real);
    case Unit::kDuration:
      return format_duration(real);
    case Unit::kInstant:
      return fmt::format("{:.6f} s", real / kSecond);
    case Unit::kBytes:
      return format_bytes(real);
    case Unit::kBytesPerSecond:
      return format_bytes(real) + "/s";
    case Unit::kFlops:
      return fmt::format("{:.1f} TFLOP/s", real / 1e12);
    case Unit::kNumber:
      return any_number_text(real);
    case Unit::kFlag:
      return number == 0 ? "no" : "yes";
    case Unit::kShare:
      return share_text(real);
    default:
      std::string text;
      append_number(text, number);
      return text;
  }
}

bool is_continuation(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) == 0x80; }

// Of the character that starts `text`. wcwidth() would need a UTF-8 locale, which many containers lack.
size_t character_width(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const auto length = static_cast<size_t>(std::countl_one(lead));
  char32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) code = code << 6 | (static_cast<uint8_t>(byte) & 0x3fU);
  using Block = std::pair<char32_t, char32_t>;
  static constexpr auto kCombining = std::to_array<Block>({{0x300, 0x36f}, {0x200b, 0x200f}, {0xfe00, 0xfe0f}});
  static constexpr auto kWide = std::to_array<Block>({{0x1100, 0x115f},
                                                      {0x2e80, 0xa4cf},
                                                      {0xac00, 0xd7a3},
                                                      {0xf900, 0xfaff},
                                                      {0xff00, 0xff60},
                                                      {0x1f300, 0x1faff},
                                                      {0x20000, 0x3fffd}});
  const auto holds_code = [&](const Block& block) { return code >= block.first && code <= block.second; };
  if (std::ranges::any_of(kCombining, holds_code)) return 0;
  return std::ranges::any_of(kWide, holds_code) ? 2 : 1;
}

std::string_view first_columns(std::string_view text, size_t width) {
  for (size_t at = 0, used = 0; at < text.size(); ++at) {
    if (!is_continuation(text[at]) && (used += character_width(text.substr(at))) > width) return text.substr(0, at);
  }
  return text;
}

std::string_view last_columns(std::string_view text, size_t width) {
  size_t begin = text.size();
  for (size_t at = text.size(), used = 0; at-- > 0;) {
    if (is_continuation(text[at])) continue;
    if ((used += character_width(text.substr(at))) > width) break;
    begin = at;
  }
  return text.substr(begin);
}

std::string cut(std::string_view text, size_t width, size_t tail) {
  if (display_width(text) <= width) return std::string(text);
  if (width == 0) return "";
  return fmt::format("{}{}{}", first_columns(text, width - 1 - tail), kEllipsis, last_columns(text, tail));
}

}  // namespace

std::string cell_text(const analysis::Cell& cell, Unit unit) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return number_text(*integer, unit);
  if (const auto* text = std::get_if<std::string_view>(&cell))
    return is_plain<>(*text) ? std::string(*text) : printable(*text);
  if (const auto* real = std::get_if<double>(&cell)) return number_text(*real, unit);
  return "-";
}

std::string approximate(const std::string& text) { return text == kTinyShare ? "~0.0%" : "~" + text; }

size_t display_width(std::string_view text) {
  size_t width = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!is_continuation(text[at])) width += character_width(text.substr(at));
  }
  return width;
}

std::string cut_end(std::string_view text, size_t width) { return cut(text, width, 0); }
std::string cut_middle(std::string_view text, size_t width) { return cut(text, width, width / 3); }

std::string wrapped(std::string_view sentence, size_t width) {
  std::string text;
  size_t used = 0;
  while (!sentence.empty()) {
    const std::string_view word = sentence.substr(0, sentence.find(' '));
    sentence.remove_prefix(std::min(sentence.size(), word.size() + 1));
    if (used > 0) {
      const bool fits = used + 1 + display_width(word) <= width;
      text += fits ? ' ' : '\n';
      used = fits ? used + 1 : 0;
    }
    text += word;
    used += display_width(word);
  }
  return text;
}

std::string styled(std::string_view text, std::string_view style, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

}  // namespace warpglass::cli
