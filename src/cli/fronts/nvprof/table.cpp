// nvprof's way with tables. In text each number has its own unit; in CSV, or with -u, a second row has the columns'.
#include <array>
#include <cmath>

#include "cli/fronts/aligned.h"
#include "cli/fronts/nvprof/nvprof.h"

namespace warpglass::fronts::nvprof {
namespace {

using analysis::Cell;

struct Unit {
  std::string_view name;
  double size = 1;
};

constexpr size_t kRoomForDecimals = 6;

constexpr auto kTimeUnits = std::to_array<Unit>({{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}});
constexpr auto kByteUnits = std::to_array<Unit>({{"B", 1}, {"KB", 0x1p10}, {"MB", 0x1p20}, {"GB", 0x1p30}});
constexpr auto kRateUnits = std::to_array<Unit>({{"B/s", 1}, {"KB/s", 0x1p10}, {"MB/s", 0x1p20}, {"GB/s", 0x1p30}});

Unit unit_for(double value, Kind kind) {
  if (kind == Kind::kPercent) return {"%"};
  if (kind == Kind::kText || kind == Kind::kCount) return {};
  const auto& units = kind == Kind::kTime ? kTimeUnits : kind == Kind::kBytes ? kByteUnits : kRateUnits;
  Unit unit = units[0];
  for (const Unit& larger : units) unit = std::abs(value) >= larger.size ? larger : unit;
  return unit;
}

std::string in_unit(double value, const Unit& unit) {
  return fmt::format("{:.{}f}", value / unit.size, unit.name == "B" ? 0 : 6);
}

std::vector<Unit> column_units(const Style& style, const std::vector<Heading>& columns, const Rows& rows) {
  std::vector<double> greatest(columns.size());
  rows([&](const std::vector<Cell>& cells) {
    for (size_t i = 0; i < cells.size(); ++i) greatest[i] = std::max(greatest[i], number_in(cells[i]).value_or(0));
  });
  std::vector<Unit> units;
  const auto* fixed = std::ranges::find(kTimeUnits, style.time_unit, &Unit::name);
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_fixed = columns[i].kind == Kind::kTime && fixed != kTimeUnits.end();
    units.push_back(is_fixed ? *fixed : unit_for(greatest[i], columns[i].kind));
  }
  return units;
}

class Printer {
 public:
  Printer(const Page& page, const std::vector<Heading>& columns, const Rows& rows)
      : log_(page.log), csv_(page.style.csv), columns_(columns), aligned_(sides(columns), "  ") {
    if (csv_ || page.style.time_unit != "auto") units_ = column_units(page.style, columns, rows);
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool is_long = !units_.empty() && !units_[i].name.empty();
      aligned_.widen(i, columns[i].width + (is_long ? kRoomForDecimals : 0));
    }
  }

  void head() {
    Words headings;
    Words units;
    for (const Heading& column : columns_) headings.push_back(text(column.text));
    for (const Unit& unit : units_) units.emplace_back(unit.name);
    put(headings);
    if (!units.empty()) put(units);
  }

  void row(const std::vector<Cell>& cells) {
    Words texts;
    for (size_t i = 0; i < cells.size(); ++i) texts.push_back(cell_text(cells[i], i));
    put(texts);
  }

 private:
  static std::string sides(const std::vector<Heading>& columns) {
    std::string sides;
    for (const Heading& column : columns) sides += column.width == 0 ? 'l' : 'r';
    return sides;
  }

  std::string text(std::string_view words) const { return csv_ ? log_.field(words) : std::string(words); }

  std::string cell_text(const Cell& cell, size_t column) const {
    if (const auto* words = std::get_if<std::string_view>(&cell)) return text(*words);
    const std::optional<double> number = number_in(cell);
    const Kind kind = columns_[column].kind;
    if (!number) return csv_ ? "" : "-";
    if (kind == Kind::kText) return text(fmt::format("{:.0f}", *number));
    if (kind == Kind::kCount) return fmt::format("{:.0f}", *number);
    return units_.empty() ? scaled(*number, kind, false) : in_unit(*number, units_[column]);
  }

  void put(const Words& texts) { log_.line("{}", csv_ ? joined(texts, ",") : aligned_.line(texts)); }

  Log& log_;
  bool csv_;
  const std::vector<Heading>& columns_;
  Aligned aligned_;
  std::vector<Unit> units_;
};

}  // namespace

std::string scaled(double value, Kind kind, bool csv) {
  const Unit unit = unit_for(value, kind);
  const double number = value / unit.size;
  const int whole_digits = number < 10 ? 1 : number < 100 ? 2 : number < 1000 ? 3 : 4;
  int decimals = (unit.name == "s" ? 6 : 5) - whole_digits;
  if (unit.name == "ns" || unit.name == "B") decimals = 0;
  if (kind == Kind::kPercent) decimals = 2;
  return fmt::format("{:.{}f}{}", number, csv ? 6 : decimals, unit.name);
}

bool print_table(const Page& page, const std::vector<Heading>& columns, const Rows& rows) {
  Printer printer(page, columns, rows);
  bool any = false;
  rows([&](const std::vector<Cell>& cells) {
    if (!std::exchange(any, true)) printer.head();
    printer.row(cells);
  });
  return any;
}

}  // namespace warpglass::fronts::nvprof
