#include <cmath>
#include <utility>

#include "base/text.h"
#include "cli/render/plain_values.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

using analysis::Cell;

// Spreadsheets run such a cell as a formula, quoted or not, unless an apostrophe comes first.
bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
}

class CsvWriter : public TableWriter {
 public:
  CsvWriter(Tables tables, Output& output) : tables_(tables), output_(output) {}

  void begin(const analysis::TableHead& head) override {
    if (!std::exchange(first_table_, false)) output_.buffer() += '\n';
    if (tables_ == Tables::kSeveral) output_.buffer() += "# " + head.name + '\n';
    std::vector<Cell> names;
    for (const analysis::ResultColumn& column : head.columns) names.emplace_back(column.name);
    row(names);
  }

  void row(std::span<const Cell> cells) override {
    std::string& out = output_.buffer();
    const size_t begin = out.size();
    for (size_t i = 0; i < cells.size(); ++i) {
      if (i > 0) out += ',';
      append_cell(cells[i]);
    }
    if (out.size() == begin) out += "\"\"";  // readers skip a blank line
    out += '\n';
    output_.flush_if_full();
  }

  void end(std::span<const std::string> /*notes*/) override {}
  void finish() override { output_.flush(); }

 private:
  void append_cell(const Cell& cell) {
    if (const auto* integer = std::get_if<int64_t>(&cell)) {
      append_number(output_.buffer(), *integer);
    } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
      append_csv_text(output_.buffer(), *text, false, output_.is_terminal());
    } else if (const auto* real = std::get_if<double>(&cell); real != nullptr && std::isfinite(*real)) {
      append_number(output_.buffer(), *real);
    }
  }

  Tables tables_;
  Output& output_;
  bool first_table_ = true;
};

}  // namespace

void append_csv_text(std::string& out, std::string_view text, bool always_quoted, bool for_terminal) {
  const bool formula = looks_like_formula(text);
  if (!always_quoted && !formula && !text.empty() && is_plain<'"', ',', ';'>(text)) {
    out += text;
    return;
  }
  out += formula ? "\"'" : "\"";
  if (is_plain<'"'>(text)) {
    out += text;
  } else {
    for (const char c : for_terminal ? printable(text) : valid_utf8(text)) out.append(c == '"' ? 2 : 1, c);
  }
  out += '"';
}

std::unique_ptr<TableWriter> csv_writer(Tables tables, Output& output) {
  return std::make_unique<CsvWriter>(tables, output);
}

}  // namespace warpglass::cli
