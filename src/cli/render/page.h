// Headings, sentences and aligned rows, for text that is more than a series of tables.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/render/output.h"

namespace warpglass::cli {

// All text is made printable here.
class Page {
 public:
  struct Row {
    std::string label;
    std::vector<std::string> values;  // aligned to the right; a column that is empty in every row takes no room
    std::string remark;               // wraps in what is left of the line
  };

  explicit Page(Output& output);

  void blank_line() { output_.buffer() += '\n'; }
  void heading(std::string_view text);
  void sentence(std::string_view text);
  void note(std::string_view text);
  // `headings` may be null.
  void rows(const Row* headings, const std::vector<Row>& rows);

 private:
  void write(std::string_view text, size_t indent, std::string_view style);

  Output& output_;
  size_t width_;
};

}  // namespace warpglass::cli
