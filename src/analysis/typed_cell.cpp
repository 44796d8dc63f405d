#include "analysis/typed_cell.h"

#include <charconv>
#include <cmath>

namespace warpglass::analysis {
namespace {

template <class Number>
bool spells(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

Cell scalar_cell(std::string_view text) {
  if (int64_t integer = 0; spells(text, integer)) return integer;
  // An integer past 63 bits stays text, since a real would lose its last digits.
  const bool has_fraction = text.find_first_of(".eE") != std::string_view::npos;
  if (double real = 0; has_fraction && spells(text, real) && std::isfinite(real)) return real;
  return text;
}

Cell typed_cell(const report::Frame& frame, size_t column, size_t row) {
  const int64_t value = frame.column(column)[row];
  if (value == report::kNull) return {};
  switch (frame.table->columns[column].type) {
    case report::Type::kText:
      return frame.text(value);
    case report::Type::kScalar:
      return scalar_cell(frame.text(value));
    case report::Type::kReal:
      return report::to_real(value);
    default:
      return value;
  }
}

}  // namespace warpglass::analysis
