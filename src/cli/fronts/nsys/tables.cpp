// The formats of `nsys stats`.
#include <cmath>

#include "base/error.h"
#include "base/plain_text.h"
#include "base/text.h"
#include "cli/fronts/aligned.h"
#include "cli/fronts/nsys/nsys.h"

namespace warpglass::fronts::nsys {
namespace {

using analysis::Cell;

std::string heading_of(const Heading& column, const Style& style) {
  const bool is_time = column.kind == Kind::kTime || column.kind == Kind::kMeanTime;
  return is_time ? fmt::format("{} ({})", column.text, style.unit) : column.text;
}

// Empty for NULL. No unit loses a nanosecond.
std::string number_text(const Cell& cell, Kind kind, const Style& style) {
  const auto* integer = std::get_if<int64_t>(&cell);
  const bool is_whole = kind == Kind::kCount || (kind == Kind::kTime && style.unit_digits == 0);
  if (integer != nullptr && is_whole) return std::to_string(*integer);
  const std::optional<double> number = number_in(cell);
  if (!number) return "";
  if (kind == Kind::kMegabytes) return fmt::format("{:.3f}", *number / 1e6);
  if (is_whole || kind == Kind::kMean) return fmt::format("{:.{}f}", *number, is_whole ? 0 : 1);
  return fmt::format("{:.{}f}", *number / std::pow(10.0, style.unit_digits), std::max(1, style.unit_digits));
}

class Printer {
 public:
  Printer(Log& log, const Style& style, const StatsTable& table)
      : log_(log),
        style_(style),
        columns_(table.columns),
        boxed_(style.format == "table"),
        aligned_(sides(), boxed_ ? " | " : "  ") {
    for (const Heading& column : columns_) headings_.push_back(heading_of(column, style));
    if (!style.is_for_people()) return;
    aligned_.fit(headings_);
    table.rows([&](const std::vector<Cell>& cells) { aligned_.fit(texts_of(cells)); });
  }

  void begin() {
    if (style_.format == "json") return log_.line("[");
    if (boxed_) rule();
    if (!style_.has_head) return;
    put(headings_);
    if (style_.is_for_people()) rule();
  }

  void row(const std::vector<Cell>& cells) {
    Words texts = texts_of(cells);
    if (style_.format != "json") return put(texts);
    if (!pending_.empty()) log_.line("{},", pending_);
    for (size_t i = 0; i < texts.size(); ++i)
      texts[i] = fmt::format("\"{}\":{}", headings_[i], texts[i].empty() ? "null" : texts[i]);
    pending_ = '{' + joined(texts, ",") + '}';
  }

  void end() {
    if (style_.format == "json") log_.line("{}\n]", pending_);
    if (boxed_) rule();
    if (style_.is_for_people()) log_.line("");
  }

 private:
  std::string sides() const {
    std::string sides;
    for (const Heading& column : columns_) sides += column.kind == Kind::kText ? 'l' : 'r';
    return sides;
  }

  std::string escaped(std::string_view text) const {
    std::string out;
    if (style_.format == "json") append_json_string(out, text);
    if (style_.format == "json" || text.empty()) return out;
    if (style_.is_for_people()) return std::string(text);
    if (style_.format == "csv") return log_.field(text, false);
    const std::string field = log_.field(printable(text), false);
    return field.starts_with("\"'") ? '\'' + printable(text) : printable(text);
  }

  Words texts_of(const std::vector<Cell>& cells) const {
    Words texts;
    for (size_t i = 0; i < cells.size(); ++i) {
      const auto* text = std::get_if<std::string_view>(&cells[i]);
      texts.push_back(text != nullptr ? escaped(*text) : number_text(cells[i], columns_[i].kind, style_));
    }
    return texts;
  }

  void put(const Words& texts) {
    if (!style_.is_for_people()) return log_.line("{}", joined(texts, style_.format == "csv" ? "," : "\t"));
    if (!boxed_) return log_.line(" {}", aligned_.line(texts));
    log_.line("| {} |", aligned_.line(texts, true));
  }

  void rule() {
    if (!boxed_) return log_.line(" {}", aligned_.dashes());
    std::string line = "+";
    for (const size_t width : aligned_.widths()) line.append(width + 2, '-') += '+';
    log_.line("{}", line);
  }

  Log& log_;
  const Style& style_;
  const std::vector<Heading>& columns_;
  bool boxed_;
  Aligned aligned_;
  Words headings_;
  std::string pending_;  // the last row of JSON, which has no comma
};

}  // namespace

Style::Style(const std::string& asked, std::string_view time_unit) : format(asked.substr(0, asked.find(':'))) {
  has_head = asked != format + ":nohdr";
  if ((!is_for_people() && format != "csv" && format != "tsv" && format != "json") || (has_head && asked != format))
    throw Error("--format {} is refused: give column, table, csv, tsv or json, with :nohdr for no header", asked);
  if (time_unit.starts_with('u') || time_unit.starts_with("micro")) {
    std::tie(unit, unit_digits) = std::pair("us", 3);
  } else if (time_unit.starts_with('m')) {
    std::tie(unit, unit_digits) = std::pair("ms", 6);
  } else if (time_unit.starts_with('s')) {
    std::tie(unit, unit_digits) = std::pair("s", 9);
  }
}

std::string_view Style::ending() const {
  return is_for_people() ? ".txt" : format == "csv" ? ".csv" : format == "tsv" ? ".tsv" : ".json";
}

bool print_table(Log& log, const Style& style, const StatsTable& table, const std::string& title) {
  Printer printer(log, style, table);
  bool any = false;
  table.rows([&](const std::vector<Cell>& cells) {
    if (!std::exchange(any, true)) {
      if (!title.empty()) log.line("{}", title);
      printer.begin();
    }
    printer.row(cells);
  });
  if (any) printer.end();
  return any;
}

}  // namespace warpglass::fronts::nsys
