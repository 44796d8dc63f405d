#include "cli/render/text_layout.h"

#include <algorithm>

#include "base/text.h"
#include "cli/render/cell_text.h"

namespace warpglass::cli {
namespace {

using analysis::Cell;
using analysis::ResultColumn;
using analysis::ResultTable;
using analysis::Shown;
using analysis::Unit;

constexpr size_t kGap = 2;
// Other columns go before text is cut shorter than these.
constexpr size_t kLeastSymbolWidth = 48;
constexpr size_t kLeastTextWidth = 32;
constexpr size_t kTightestWidth = 12;
constexpr size_t kUnlimitedNameWidth = 72;

bool is_null(const Cell& cell) { return std::holds_alternative<std::monostate>(cell); }
bool says_nothing(const Cell& cell, Unit unit) {
  return is_null(cell) || ((unit == Unit::kFlag || unit == Unit::kCount) && cell == Cell(int64_t{0}));
}
bool is_name(Unit unit) { return unit == Unit::kName || unit == Unit::kSymbol; }
bool is_hidden(const ResultColumn& column) {
  return column.shown == Shown::kNever || column.unit == Unit::kApproximate;
}
std::string heading_of(const ResultColumn& column) {
  return printable(column.heading.empty() ? column.name : column.heading);
}
std::string end_line(std::string line) { return without_trailing_blanks(std::move(line)) + '\n'; }

// A heading, and then a field for each row.
using Fields = std::vector<std::string>;

std::vector<Fields> sideways_lines(const ResultTable& table) {
  std::vector<Fields> lines;
  for (size_t position = 0; position < table.head().columns.size(); ++position) {
    const ResultColumn& column = table.head().columns[position];
    Fields fields = {heading_of(column)};
    bool all_null = true;
    for (size_t row = 0; row < table.size(); ++row) {
      const Cell cell = table.row(row)[position];
      all_null &= is_null(cell);
      fields.push_back(is_null(cell) ? "" : cell_text(cell, column.unit));
    }
    if (all_null || is_hidden(column)) continue;
    if (column.unit != Unit::kShare || lines.empty()) {
      lines.push_back(std::move(fields));
      continue;
    }
    for (size_t i = 1; i < fields.size(); ++i) {
      if (!fields[i].empty()) lines.back()[i] += " (" + fields[i] + ")";
    }
  }
  return lines;
}

}  // namespace

std::string TextLayout::Column::text(std::span<const Cell> cells) const {
  const std::string plain = cell_text(cells[position], described.unit);
  return marks_approximate && cells[position + 1] == Cell(int64_t{1}) ? approximate(plain) : plain;
}

void TextLayout::Column::append(std::string& line, std::string_view text) const {
  if (!is_text) line += padding(text, width);
  line += text;
  if (is_text) line += padding(text, width);
  line.append(kGap, ' ');
}

TextLayout::Column TextLayout::measure(const ResultTable& table, size_t position, bool may_cut_text) {
  const std::vector<ResultColumn>& described = table.head().columns;
  Column column{position, described[position]};
  column.marks_approximate = position + 1 < described.size() && described[position + 1].unit == Unit::kApproximate;
  const Unit unit = column.described.unit;
  column.width = display_width(heading_of(column.described));
  for (size_t row = 0; row < table.size(); ++row) {
    const std::vector<Cell> cells = table.row(row);
    std::string text = column.text(cells);
    column.is_blank &= says_nothing(cells[position], unit);
    column.is_text |= std::holds_alternative<std::string_view>(cells[position]);
    column.width = std::max(column.width, display_width(unit == Unit::kSymbol ? bare_symbol(text) : text));
    column.names.push_back(std::move(text));
  }
  if (is_name(unit) && !may_cut_text) column.width = std::min(column.width, kUnlimitedNameWidth);
  const bool may_cut = column.is_text && (is_name(unit) || may_cut_text);
  const size_t least = unit == Unit::kSymbol || unit == Unit::kCode ? kLeastSymbolWidth : kLeastTextWidth;
  column.least_width = may_cut ? std::min(column.width, least) : column.width;
  return column;
}

TextLayout::TextLayout(const ResultTable& first_rows, size_t line_width) : is_fitted_(line_width > 0) {
  for (size_t position = 0; position < first_rows.head().columns.size(); ++position) {
    if (is_hidden(first_rows.head().columns[position])) continue;
    Column column = measure(first_rows, position, line_width > 0);
    if (!column.is_blank || column.described.shown == Shown::kAlways) columns_.push_back(std::move(column));
  }
  if (line_width > 0) fit(line_width);
  for (Column& column : columns_) {
    const Unit unit = column.described.unit;
    if (is_name(unit)) {
      column.short_names.emplace(column.names, column.width, unit == Unit::kSymbol);
    }
    column.names.clear();
  }
}

size_t TextLayout::total(size_t Column::* width) const {
  size_t sum = 0;
  for (const Column& column : columns_) sum += column.*width + kGap;
  return sum - std::min(sum, kGap);
}

void TextLayout::fit(size_t line_width) {
  for (size_t i = columns_.size(); i-- > 0 && total(&Column::least_width) > line_width;) {
    if (columns_[i].described.shown == Shown::kIfRoom) columns_.erase(columns_.begin() + static_cast<ptrdiff_t>(i));
  }
  // The widest text gives way, until the line fits or nothing readable would be left.
  const auto text_width = [](const Column& column) { return column.is_text ? column.width : 0; };
  for (size_t excess = total(&Column::width); excess > line_width; --excess) {
    const auto widest = std::ranges::max_element(columns_, {}, text_width);
    if (text_width(*widest) <= kTightestWidth) break;
    --widest->width;
    if (widest->described.unit == Unit::kPlain) widest->described.unit = Unit::kName;
  }
}

std::string TextLayout::headings() const {
  std::string line;
  for (const Column& column : columns_) column.append(line, cut_end(heading_of(column.described), column.width));
  return end_line(std::move(line));
}

std::string TextLayout::line(std::span<const Cell> cells) {
  std::string line;
  for (Column& column : columns_) {
    std::string text = column.text(cells);
    if (column.described.unit == Unit::kCode && is_fitted_) text = cut_end(text, column.width);
    const bool is_text = std::holds_alternative<std::string_view>(cells[column.position]);
    column.append(line, column.short_names && is_text ? column.short_names->shorten(text) : text);
  }
  return end_line(std::move(line));
}

std::string sideways_text(const ResultTable& table, size_t line_width) {
  const std::vector<Fields> lines = sideways_lines(table);
  if (lines.empty()) return "";
  std::vector<size_t> widths(table.size() + 1);
  for (const Fields& fields : lines) {
    for (size_t i = 0; i < fields.size(); ++i) widths[i] = std::max(widths[i], display_width(fields[i]));
  }

  // Rows that do not fit side by side go in a block below.
  std::string text;
  const size_t room =
      line_width == 0 ? ~size_t{0} : line_width - std::min(line_width - kTightestWidth, widths[0] + kGap);
  for (size_t first = 1, last = 1; first < widths.size(); first = ++last) {
    for (size_t used = widths[first]; last + 1 < widths.size() && (used += kGap + widths[last + 1]) <= room;) ++last;
    if (first > 1) text += '\n';
    for (const Fields& fields : lines) {
      if (std::ranges::all_of(std::span(fields).subspan(first, last + 1 - first), &std::string::empty)) continue;
      std::string line;
      const auto append = [&](size_t i) { line += cut_end(fields[i], room) + padding(fields[i], widths[i] + kGap); };
      append(0);
      for (size_t i = first; i <= last; ++i) append(i);
      text += end_line(std::move(line));
    }
  }
  return text;
}

}  // namespace warpglass::cli
