#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/result_table.h"
#include "cli/render/short_names.h"

namespace warpglass::cli {

// Which columns of a table are shown, and how wide, chosen from its first rows.
class TextLayout {
 public:
  // Lines fit `line_width` as far as the numbers allow. If that is 0, only names are cut.
  TextLayout(const analysis::ResultTable& first_rows, size_t line_width);

  std::string headings() const;
  std::string line(std::span<const analysis::Cell> cells);

 private:
  struct Column {
    size_t position = 0;
    analysis::ResultColumn described;
    bool marks_approximate = false;  // the next cell says if this one is
    bool is_text = false;
    bool is_blank = true;
    size_t width = 0;
    size_t least_width = 0;
    std::vector<std::string> names;
    std::optional<ShortNames> short_names;

    std::string text(std::span<const analysis::Cell> cells) const;
    void append(std::string& line, std::string_view text) const;
  };

  static Column measure(const analysis::ResultTable& table, size_t position, bool may_cut_text);
  size_t total(size_t Column::* width) const;
  void fit(size_t line_width);

  bool is_fitted_;
  std::vector<Column> columns_;
};

// A line for each column, and a column for each row. What is NULL in every row is left out.
std::string sideways_text(const analysis::ResultTable& table, size_t line_width);

}  // namespace warpglass::cli
