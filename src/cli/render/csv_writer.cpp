#include <cmath>
#include <utility>

#include "base/csv_text.h"
#include "cli/render/plain_values.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

using analysis::Cell;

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

std::unique_ptr<TableWriter> csv_writer(Tables tables, Output& output) {
  return std::make_unique<CsvWriter>(tables, output);
}

}  // namespace warpglass::cli
