#include "cli/render/reading_text.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "cli/render/cell_text.h"

namespace warpglass::cli {
namespace {

using analysis::Reading;
using analysis::Unit;

std::string with_prefix(double number, std::string_view unit) {
  constexpr auto kPrefixes = std::to_array<std::string_view>({"", "k", "M", "G", "T", "P"});
  size_t power = 0;
  for (; std::abs(number) >= 999.5 && power + 1 < kPrefixes.size(); ++power) number /= 1000;
  return fmt::format("{} {}{}", cell_text(number, Unit::kNumber), kPrefixes[power], unit);
}

// How many percentage points one unit is; 0 if it is no share.
double points_in(std::string_view unit) { return unit == "share" ? 100 : unit == "%" ? 1 : 0; }

}  // namespace

std::string quantity_text(double number, std::string_view unit) {
  if (unit == "ns") return cell_text(number, Unit::kDuration);
  if (unit == "byte") return cell_text(number, Unit::kBytes);
  if (unit == "byte/s") return cell_text(number, Unit::kBytesPerSecond);
  if (points_in(unit) > 0) return cell_text(number * points_in(unit) / 100, Unit::kShare);
  if (unit == "cycle/s") return with_prefix(number, "Hz");
  if (unit == "op/s") return with_prefix(number, "OP/s");
  const std::string text = cell_text(number, Unit::kNumber);
  return unit == "op/byte" ? text + " OP/B" : text;
}

std::string reading_text(const Reading& reading, std::string_view unit) {
  switch (reading.value.state) {
    case metrics::Value::State::kKnown:
      return reading.estimated ? approximate(quantity_text(reading.value.number, unit))
                               : quantity_text(reading.value.number, unit);
    case metrics::Value::State::kUndefined:
      return "-";
    case metrics::Value::State::kNotCollected:
      return "not collected";
    default:
      return "unavailable";
  }
}

std::string error_text(const Reading& reading, std::string_view unit) {
  if (!reading.error || !reading.value.known()) return "";
  const bool in_points = points_in(unit) > 0;
  const double size = *reading.error * (in_points ? points_in(unit) : 100 / std::abs(reading.value.number));
  return size >= 1 && std::isfinite(size) ? fmt::format("±{:.0f}{}", size, in_points ? " pt" : "%") : "";
}

std::string change_text(const Reading& reading, const Reading& baseline, std::string_view unit) {
  if (!reading.value.known() || !baseline.value.known()) return "";
  const double now = reading.value.number;
  const double before = baseline.value.number;
  if (now == before) return "=";
  if (points_in(unit) > 0) return fmt::format("{:+.1f} pt", (now - before) * points_in(unit));
  if (before == 0) return "from 0";
  return now / before >= 2 ? "×" + cell_text(now / before, Unit::kNumber)
                           : fmt::format("{:+.1f}%", 100 * (now / before - 1));
}

}  // namespace warpglass::cli
