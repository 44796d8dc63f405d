// One cell as people read it.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "analysis/result_table.h"

namespace warpglass::cli {

// Scaled to its unit, and safe for a terminal.
std::string cell_text(const analysis::Cell& cell, analysis::Unit unit);

// A number's text, marked as an estimate.
std::string approximate(const std::string& text);

// The terminal columns that valid UTF-8 takes.
size_t display_width(std::string_view text);

// The blanks that fill `text` up to `width`.
inline std::string padding(std::string_view text, size_t width) {
  return std::string(width - std::min(width, display_width(text)), ' ');
}

inline std::string without_trailing_blanks(std::string line) { return line.erase(line.find_last_not_of(' ') + 1); }

// Valid UTF-8 in at most `width` terminal columns, with "…" for what was cut from the end or the middle.
std::string cut_end(std::string_view text, size_t width);
std::string cut_middle(std::string_view text, size_t width);

// With newlines between words, so that the lines fit `width` where they can.
std::string wrapped(std::string_view sentence, size_t width);

constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
std::string styled(std::string_view text, std::string_view style, bool colour);

}  // namespace warpglass::cli
