#include <fmt/core.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/text.h"
#include "cli/render/plain_values.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

using analysis::Cell;

void append_cell(std::string& out, const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    append_number(out, *integer);
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    append_json_string(out, *text);
  } else if (const auto* real = std::get_if<double>(&cell); real != nullptr && std::isfinite(*real)) {
    append_number(out, *real);
  } else {
    out += "null";
  }
}

class JsonWriter : public TableWriter {
 public:
  JsonWriter(Tables tables, Output& output) : tables_(tables), output_(output) {}

  void begin(const analysis::TableHead& head) override {
    if (tables_ == Tables::kSeveral) {
      output_.buffer() += std::exchange(first_table_, false) ? "{\n" : ",\n";
      append_json_string(output_.buffer(), head.name);
      output_.buffer() += ": ";
    }
    output_.buffer() += '[';
    first_row_ = true;
    set_keys(head);
  }

  void row(std::span<const Cell> cells) override {
    std::string& out = output_.buffer();
    out += std::exchange(first_row_, false) ? "\n  {" : ",\n  {";
    for (size_t i = 0; i < cells.size(); ++i) append_cell(out += keys_[i], cells[i]);
    out += '}';
    output_.flush_if_full();
  }

  void end(std::span<const std::string> /*notes*/) override { output_.buffer() += first_row_ ? "]" : "\n]"; }

  void finish() override {
    if (tables_ == Tables::kSeveral) output_.buffer() += first_table_ ? "{}" : "\n}";
    output_.buffer() += '\n';
    output_.flush();
  }

 private:
  // A parser would keep only one of two equal keys, so a repeated `name` becomes `name:1`.
  void set_keys(const analysis::TableHead& head) {
    keys_.clear();
    std::set<std::string> taken;
    for (const analysis::ResultColumn& column : head.columns) {
      std::string name = column.name;
      for (int repeat = 1; !taken.insert(name).second; ++repeat) name = fmt::format("{}:{}", column.name, repeat);
      std::string key = keys_.empty() ? "" : ", ";
      append_json_string(key, name);
      keys_.push_back(key + ": ");
    }
  }

  Tables tables_;
  Output& output_;
  std::vector<std::string> keys_;
  bool first_table_ = true;
  bool first_row_ = true;
};

}  // namespace

std::unique_ptr<TableWriter> json_writer(Tables tables, Output& output) {
  return std::make_unique<JsonWriter>(tables, output);
}

}  // namespace warpglass::cli
