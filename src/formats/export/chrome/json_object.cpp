#include "formats/export/chrome/json_object.h"

#include <fmt/core.h>

#include <cmath>

#include "base/plain_text.h"
#include "report/schema.h"

namespace warpglass::exporter {

// Holistic Trace Analysis finds the rank only with a space after the colon.
std::string& JsonObject::after_key(std::string_view key) {
  return members_.append(members_.empty() ? "\"" : ", \"").append(key).append("\": ");
}

JsonObject& JsonObject::add(std::string_view key, int64_t value) {
  return value == report::kNull ? *this : add_json(key, std::to_string(value));
}

JsonObject& JsonObject::add(std::string_view key, std::string_view value) {
  if (!report::is_null(value)) append_json_string(after_key(key), value);
  return *this;
}

JsonObject& JsonObject::add_cell(std::string_view key, const analysis::Cell& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return add(key, *integer);
  if (const auto* text = std::get_if<std::string_view>(&value)) return add(key, *text);
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && std::isfinite(*real) ? add_json(key, fmt::format("{}", *real)) : *this;
}

// From integers alone, since a double does not hold an epoch-sized time to the nanosecond.
JsonObject& JsonObject::add_microseconds(std::string_view key, int64_t ns) {
  return add_json(key, fmt::format("{}{}.{:03}", ns < 0 ? "-" : "", std::abs(ns / 1000), std::abs(ns % 1000)));
}

JsonObject& JsonObject::add_json(std::string_view key, std::string_view json) {
  after_key(key) += json;
  return *this;
}

}  // namespace warpglass::exporter
