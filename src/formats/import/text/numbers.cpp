#include "formats/import/text/numbers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/error.h"
#include "formats/import/io/decimal.h"
#include "formats/import/text/lines.h"

namespace warpglass::importer {
namespace {

using report::kNull;

constexpr std::string_view kDigits = "0123456789";
// Between groups of digits, in one locale or another.
constexpr auto kSpacers = std::to_array<std::string_view>({" ", "'", "\u202f", "\u2009", "\u2019", "\xa0"});

bool has_digit_at(std::string_view text, size_t at) { return at < text.size() && kDigits.find(text[at]) != text.npos; }

size_t spacer_before_group(std::string_view text) {
  for (const std::string_view spacer : kSpacers) {
    const size_t group = spacer.size();
    if (text.starts_with(spacer) && has_digit_at(text, group) && has_digit_at(text, group + 2) &&
        !has_digit_at(text, group + 3)) {
      return group;
    }
  }
  return 0;
}

constexpr char kEither = '?';
constexpr char kNeither = '\0';

// Which of '.' and ',' the number itself shows to be the decimal mark, even if it has only the other.
char decimal_mark(std::string_view number) {
  number.remove_prefix(std::min(number.find_first_not_of("+-"), number.size()));
  const size_t first = number.find_first_of(".,");
  const size_t last = number.find_last_of(".,");
  if (first == number.npos) return kNeither;
  const char mark = number[last];
  if (first != last) return number[first] != mark ? mark : (mark == '.' ? ',' : '.');
  const bool could_group = first >= 1 && first <= 3 && number[0] != '0' && number.size() == last + 4 &&
                           number.find_first_not_of(kDigits, last + 1) == number.npos;
  return could_group ? kEither : mark;
}

std::optional<int> seconds_power(std::string_view unit) {
  static const std::map<std::string_view, int> kPowers = {{"ns", -9}, {"nsecond", -9}, {"us", -6}, {"µs", -6},
                                                          {"μs", -6}, {"usecond", -6}, {"ms", -3}, {"msecond", -3},
                                                          {"s", 0},   {"second", 0}};
  const auto found = kPowers.find(unit);
  return found == kPowers.end() ? std::nullopt : std::optional(found->second);
}

BaseUnit without_prefix(std::string_view printed, Prefixes prefixes) {
  static const std::map<std::string_view, std::string_view> kNames = {
      {"byte", "byte"},  {"bytes", "byte"}, {"B", "byte"},      {"iB", "byte"},   {"ibyte", "byte"},
      {"hz", "cycle/s"}, {"Hz", "cycle/s"}, {"cycle", "cycle"}, {"inst", "inst"}, {"sector", "sector"}};
  if (const auto power = seconds_power(printed)) return {"ns", *power + 9};
  const size_t found =
      printed.empty() ? printed.npos : std::string_view("KMGTP").find(printed[0] == 'k' ? 'K' : printed[0]);
  const int steps = found == printed.npos ? 0 : static_cast<int>(found) + 1;
  const auto name = kNames.find(printed.substr(steps > 0 ? 1 : 0));
  if (name == kNames.end()) return {std::string(printed)};
  const bool binary = name->first.starts_with('i') && name->second == "byte";
  if (binary || prefixes == Prefixes::kBinary) return {std::string(name->second), 0, std::pow(1024.0, steps)};
  return {std::string(name->second), 3 * steps};
}

}  // namespace

BaseUnit base_unit(std::string_view printed, Prefixes prefixes) {
  const size_t slash = printed.find('/');
  BaseUnit unit = without_prefix(printed.substr(0, slash), prefixes);
  if (slash == printed.npos) return unit;
  const auto power = seconds_power(printed.substr(slash + 1));
  unit.name += power ? "/s" : printed.substr(slash);
  unit.power_of_ten -= power.value_or(0);
  return unit;
}

std::pair<std::string_view, std::string_view> split_quantity(std::string_view text) {
  size_t end = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  for (size_t step = 1; step > 0; end += step) {
    const bool is_mark = end < text.size() && (text[end] == '.' || text[end] == ',') && has_digit_at(text, end + 1);
    step = has_digit_at(text, end) || is_mark ? 1 : spacer_before_group(text.substr(end));
  }
  if (end == 0 || !has_digit_at(text, end - 1)) return {{}, text};
  if (end < text.size() && (text[end] | 0x20) == 'e') {
    const size_t digits = end + (has_digit_at(text, end + 1) ? 1 : 2);
    if (has_digit_at(text, digits)) end = std::min(text.find_first_not_of(kDigits, digits), text.size());
  }
  return {text.substr(0, end), trimmed(text.substr(end))};
}

void NumberStyle::learn(std::string_view text) {
  const char mark = decimal_mark(split_quantity(text).first);
  saw_decimal_point_ |= mark == '.';
  saw_decimal_comma_ |= mark == ',';
}

std::string NumberStyle::plain(std::string_view text, bool is_count) const {
  const auto [number, rest] = split_quantity(text);
  if (number.empty() || !rest.empty()) return "";
  char mark = decimal_mark(number);
  if (mark == kEither && is_count) {
    mark = kNeither;
  } else if (mark == kEither && saw_decimal_point_ && saw_decimal_comma_) {
    throw Error(
        "'{}' could be either of two numbers, since the file has both decimal points and decimal commas: write "
        "it again with LC_ALL=C set",
        number);
  } else if (mark == kEither) {
    mark = saw_decimal_comma_ || (!saw_decimal_point_ && delimiter_ == ';') ? ',' : '.';
  }
  std::string digits;
  for (const char c : number) {
    if (c == mark) digits += '.';
    if (std::string_view("0123456789-eE").find(c) != text.npos) digits += c;
  }
  return digits;
}

std::optional<double> NumberStyle::real(std::string_view text, const BaseUnit& unit) const {
  // Nsight Compute prints two decimals, so in these units three digits after a mark are thousands.
  const bool unscaled = unit.power_of_ten == 0 && unit.factor == 1;
  const bool whole = unscaled && (unit.name == "ns" || unit.name == "byte" || unit.name == "sector");
  const std::string digits = plain(text, whole && !saw_decimal_point_ && !saw_decimal_comma_);
  // Scaling the digits, and not their value, keeps 6.75 us at exactly 6750 ns.
  const bool has_exponent = digits.find_first_of("eE") != std::string::npos;
  const int64_t bits = parse_real(has_exponent ? digits : fmt::format("{}e{}", digits, unit.power_of_ten));
  if (bits == kNull) return std::nullopt;
  const double value = report::to_real(bits) * unit.factor * (has_exponent ? std::pow(10.0, unit.power_of_ten) : 1);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

int64_t NumberStyle::integer(std::string_view text, const BaseUnit& unit) const {
  constexpr double kLargest = 0x1p62;
  if (unit.factor == 1) return parse_decimal(plain(text, unit.name.empty()), unit.power_of_ten);
  const std::optional<double> value = real(text, unit);
  return value && std::abs(*value) < kLargest ? std::llround(*value) : kNull;
}

}  // namespace warpglass::importer
