#include "formats/import/io/decimal.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "report/schema.h"

namespace warpglass::importer {
namespace {

using report::kNull;

constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();

// A number as `digits` times 10^`exponent`.
struct Decimal {
  uint64_t digits = 0;
  int64_t exponent = 0;
  bool any_digit = false;

  // Digits past the first 19 change nothing that fits the result.
  void take_digits(std::string_view& text, bool fraction) {
    constexpr uint64_t kFull = 1'000'000'000'000'000'000;
    size_t count = 0;
    for (; count < text.size() && is_digit(text[count]); ++count) {
      const bool kept = digits < kFull;
      if (kept) digits = digits * 10 + (text[count] - '0');
      if (kept && fraction) --exponent;
      if (!kept && !fraction) ++exponent;
    }
    any_digit |= count > 0;
    text.remove_prefix(count);
  }

  bool take_exponent(std::string_view text) {
    if (text[0] != 'e' && text[0] != 'E') return false;
    text.remove_prefix(text.substr(1).starts_with('+') ? 2 : 1);
    int16_t power = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), power);
    exponent += power;
    return error == std::errc() && end == text.data() + text.size();
  }

  int64_t rounded() {
    for (; exponent < -1 && digits > 0; ++exponent) digits /= 10;
    if (exponent == -1) digits = (digits + 5) / 10;
    for (; exponent > 0 && digits > 0; --exponent) {
      if (digits > kLargest / 10) return kNull;
      digits *= 10;
    }
    return digits > kLargest ? kNull : static_cast<int64_t>(digits);
  }
};

// Nearly every number is a few digits, with no more decimals than `shift`. kNull for all others.
int64_t parse_plain(std::string_view text, int shift) {
  constexpr int kSafeDigits = 18;
  const char* at = text.data();
  const char* const end = at + text.size();
  uint64_t digits = 0;
  for (; at != end && is_digit(*at); ++at) digits = digits * 10 + (*at - '0');
  if (at == text.data() || shift < 0 || at - text.data() + shift > kSafeDigits) return kNull;
  if (at != end && *at == '.') {
    for (++at; at != end && shift > 0 && is_digit(*at); ++at, --shift) digits = digits * 10 + (*at - '0');
  }
  for (; shift > 0; --shift) digits *= 10;
  return at == end ? static_cast<int64_t>(digits) : kNull;
}

}  // namespace

int64_t parse_decimal(std::string_view text, int shift) {
  if (text.empty()) return kNull;
  if (const int64_t plain = parse_plain(text, shift); plain != kNull) return plain;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  Decimal number{.exponent = shift};
  number.take_digits(text, false);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    number.take_digits(text, true);
  }
  if (!number.any_digit || (!text.empty() && !number.take_exponent(text))) return kNull;
  const int64_t size = number.rounded();
  return negative && size != kNull ? -size : size;
}

int64_t number_in(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  text.remove_prefix(std::min(text.find_first_of(kDigits), text.size()));
  return parse_decimal(text.substr(0, text.find_first_not_of(kDigits)));
}

int64_t parse_real(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) ? report::from_real(value) : kNull;
}

}  // namespace warpglass::importer
