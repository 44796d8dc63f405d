#include "cli/render/page.h"

#include <algorithm>

#include "base/text.h"
#include "cli/render/cell_text.h"

namespace warpglass::cli {
namespace {

constexpr size_t kIndent = 2;
constexpr size_t kGap = 2;
constexpr size_t kNarrowestRemark = 36;
constexpr size_t kWidthOffATerminal = 130;

// The width of the labels, and then of each column of values.
std::vector<size_t> widths_of(const Page::Row* headings, const std::vector<Page::Row>& rows) {
  std::vector<size_t> widths(1);
  const auto widen = [&](const Page::Row& row, bool also_empty_columns) {
    widths.resize(std::max(widths.size(), row.values.size() + 1));
    widths[0] = std::max(widths[0], display_width(printable(row.label)));
    for (size_t i = 0; i < row.values.size(); ++i) {
      if (also_empty_columns || widths[i + 1] > 0)
        widths[i + 1] = std::max(widths[i + 1], display_width(printable(row.values[i])));
    }
  };
  for (const Page::Row& row : rows) widen(row, true);
  if (headings != nullptr) widen(*headings, false);
  return widths;
}

std::string aligned(const Page::Row& row, const std::vector<size_t>& widths) {
  const std::string label = printable(row.label);
  std::string line = std::string(kIndent, ' ') + label + padding(label, widths[0]);
  for (size_t i = 1; i < widths.size(); ++i) {
    const std::string value = i <= row.values.size() ? printable(row.values[i - 1]) : "";
    if (widths[i] > 0) line += padding(value, widths[i] + kGap) + value;
  }
  return line;
}

}  // namespace

Page::Page(Output& output) : output_(output), width_(output.width() == 0 ? kWidthOffATerminal : output.width()) {}

void Page::heading(std::string_view text) { write(text, 0, kBold); }

void Page::sentence(std::string_view text) { write(text, 0, ""); }

void Page::note(std::string_view text) {
  output_.buffer().append(kIndent, ' ');
  write(text, kIndent, kDim);
}

void Page::rows(const Row* headings, const std::vector<Row>& rows) {
  const std::vector<size_t> widths = widths_of(headings, rows);
  if (headings != nullptr)
    output_.buffer() += styled(without_trailing_blanks(aligned(*headings, widths)), kDim, output_.has_colour()) + '\n';
  for (const Row& row : rows) {
    const std::string line = aligned(row, widths);
    const size_t beside = display_width(line) + kGap;
    const bool fits_beside = !row.remark.empty() && beside + kNarrowestRemark <= width_;
    output_.buffer() += fits_beside ? line : without_trailing_blanks(line) + '\n';
    if (row.remark.empty()) continue;
    output_.buffer().append(fits_beside ? kGap : 2 * kIndent, ' ');
    write(row.remark, fits_beside ? beside : 2 * kIndent, kDim);
  }
}

// The first line is indented already.
void Page::write(std::string_view text, size_t indent, std::string_view style) {
  std::string lines;
  for (const char c : wrapped(printable(text), width_ - std::min(indent, width_))) {
    lines += c;
    if (c == '\n') lines.append(indent, ' ');
  }
  output_.buffer() += styled(lines, style, output_.has_colour() && !style.empty()) + '\n';
  output_.flush_if_full();
}

}  // namespace warpglass::cli
